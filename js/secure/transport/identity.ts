// A party's identity is a P-256 private key in PEM, and its peers pin the public key's hash.
import { OpError } from '../../base/errors.js';
import { refuseSurplus } from '../../base/surplus.js';
import { sha256 } from './randomness.js';

const CURVE = { name: 'ECDSA', namedCurve: 'P-256' };
const SIGNATURE = { name: 'ECDSA', hash: 'SHA-256' };
const PRIVATE_KEY = /-----BEGIN PRIVATE KEY-----([^-]*)-----END PRIVATE KEY-----/;

export const toBase64 = (bytes: ArrayBuffer | Uint8Array): string =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)));
const fromBase64 = (text: string) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));

/** Of a public key in base64 SPKI form. */
export const fingerprintOfKey = async (publicKey: string): Promise<string> =>
  toBase64(await sha256(fromBase64(publicKey)));

export const isFingerprint = (text: unknown): boolean =>
  typeof text === 'string' && /^[A-Za-z0-9+/]{43}=$/.test(text);

export interface Signer {
  publicKey: string;
  sign(statement: string): Promise<string>;
}

export async function loadSigner(operation: string, identity: string): Promise<Signer> {
  try {
    const encoded = fromBase64((PRIVATE_KEY.exec(identity) as string[])[1]);
    const key = await crypto.subtle.importKey('pkcs8', encoded, CURVE, true, ['sign']);
    const { kty, crv, x, y } = await crypto.subtle.exportKey('jwk', key);
    const point = await crypto.subtle.importKey('jwk', { kty, crv, x, y }, CURVE, true, ['verify']);
    return {
      publicKey: toBase64(await crypto.subtle.exportKey('spki', point)),
      sign: async (statement) =>
        toBase64(await crypto.subtle.sign(SIGNATURE, key, new TextEncoder().encode(statement))),
    };
  } catch (cause) {
    // What was given may be a secret, so it is not quoted.
    throw new OpError(
      'InvalidArgument',
      `${operation}: the identity must be PEM text with an unencrypted P-256 "PRIVATE KEY"`,
      { cause },
    );
  }
}

export async function isSignedBy(
  publicKey: string,
  statement: string,
  signature: string,
): Promise<boolean> {
  const key = await crypto.subtle.importKey('spki', fromBase64(publicKey), CURVE, false, [
    'verify',
  ]);
  const bytes = new TextEncoder().encode(statement);
  return crypto.subtle.verify(SIGNATURE, key, fromBase64(signature), bytes);
}

/** A new identity, as PEM text to keep secret. To listen, a party must append a certificate for it. */
export async function createIdentity(): Promise<string> {
  refuseSurplus('createIdentity', arguments, 0);
  const { privateKey } = await crypto.subtle.generateKey(CURVE, true, ['sign']);
  const lines =
    toBase64(await crypto.subtle.exportKey('pkcs8', privateKey)).match(/.{1,64}/g) ?? [];
  return ['-----BEGIN PRIVATE KEY-----', ...lines, '-----END PRIVATE KEY-----', ''].join('\n');
}

/** What an identity's peers pin: the SHA-256 of its public key, in base64. It is not secret. */
export async function fingerprint(identity: string): Promise<string> {
  refuseSurplus('fingerprint', arguments, 1);
  return fingerprintOfKey((await loadSigner('fingerprint', identity)).publicKey);
}
