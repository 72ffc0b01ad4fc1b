// All the randomness of a run, from the platform's secure generator and its AES.
import { allocating } from '../../base/errors.js';

export const KEY_BYTES = 32;
// The most that `getRandomValues` gives at once.
const MOST_RANDOM_BYTES = 65_536;

const zeroBytes = (count: number) => allocating('run', count, () => new Uint8Array(count));

export function randomBytes(count: number): Uint8Array<ArrayBuffer> {
  const bytes = zeroBytes(count);
  for (let at = 0; at < count; at += MOST_RANDOM_BYTES)
    crypto.getRandomValues(bytes.subarray(at, at + MOST_RANDOM_BYTES));
  return bytes;
}

export const importKey = (bytes: Uint8Array): Promise<CryptoKey> =>
  crypto.subtle.importKey('raw', new Uint8Array(bytes), 'AES-CTR', false, ['encrypt']);

/** A key's stream for one use site. The site is the counter's upper half, so no two overlap. */
export async function expand(key: CryptoKey, site: number, count: number): Promise<Uint8Array> {
  const counter = new Uint8Array(16);
  new DataView(counter.buffer).setBigUint64(0, BigInt(site));
  const cipher = { name: 'AES-CTR', counter, length: 64 };
  return new Uint8Array(await crypto.subtle.encrypt(cipher, key, zeroBytes(count)));
}

export const sha256 = async (bytes: Uint8Array): Promise<Uint8Array> =>
  new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>));
