// How the two ends of a connection prove who they are, before it carries anything else.
//
// Each signs both names, a challenge from each, and the listener's key. So a signature is of use
// on one connection alone, and a peer cannot pass one on to pose as its dialer elsewhere.
import { describe } from '../../base/arguments.js';
import { isNode } from '../../engine/platform.js';
import { fingerprintOfKey, isSignedBy, toBase64, type Signer } from './identity.js';
import { randomBytes } from './randomness.js';
import type { Link } from './sockets.js';
import { transportFailure } from './transport.js';

const LONGEST_GREETING = 4096;

export interface Credentials {
  name: string;
  signer: Signer;
}

const newChallenge = (): string => toBase64(randomBytes(32));

const statement = (role: 'dialer' | 'listener', terms: readonly string[]): string =>
  JSON.stringify(['lazuli/secure handshake 1', role, ...terms]);

const say = (link: Link, ...words: string[]): Promise<void> =>
  link.send(new TextEncoder().encode(JSON.stringify(words)));

function parse(bytes: Uint8Array): unknown {
  try {
    return bytes.length <= LONGEST_GREETING && JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // The parser's error would quote a stranger's text.
    return undefined;
  }
}

async function hear(link: Link, count: number): Promise<string[]> {
  const words = parse(await link.inbox.take());
  if (!Array.isArray(words) || words.length !== count || words.some((x) => typeof x !== 'string'))
    throw transportFailure('the handshake is malformed');
  return words as string[];
}

async function checkPinned(peer: string, publicKey: string, pinned: string): Promise<void> {
  const shown = await fingerprintOfKey(publicKey);
  if (shown !== pinned)
    throw transportFailure(
      `the identity shown for '${peer}' is ${shown}, not the pinned ${pinned}`,
    );
}

async function checkProof(
  peer: string,
  pinned: string,
  [publicKey, signature]: readonly string[],
  signed: string,
): Promise<void> {
  await checkPinned(peer, publicKey, pinned);
  if (!(await isSignedBy(publicKey, signed, signature)))
    throw transportFailure(`the identity of '${peer}' was shown without proof of its key`);
}

/**
 * A proxy that ends the TLS can pass the signatures on, and only the certificate gives it away. A
 * browser cannot see that, and has had an authority vouch for it instead.
 */
async function checkCertificate(link: Link, peer: string, pinned: string): Promise<void> {
  if (!isNode) return;
  if (link.certificateKey === undefined)
    throw transportFailure(`the certificate of '${peer}' cannot be read, so it cannot be checked`);
  await checkPinned(peer, link.certificateKey, pinned);
}

export async function greetListener(
  link: Link,
  { name, signer }: Credentials,
  peer: string,
  pinned: string,
): Promise<void> {
  await checkCertificate(link, peer, pinned);
  const ownChallenge = newChallenge();
  await say(link, name, peer, ownChallenge);
  const [publicKey, signature, challenge] = await hear(link, 3);
  const terms = [name, peer, ownChallenge, challenge, publicKey];
  await checkProof(peer, pinned, [publicKey, signature], statement('listener', terms));
  await say(link, signer.publicKey, await signer.sign(statement('dialer', terms)));
  const [verdict] = await hear(link, 1);
  if (verdict === 'busy') throw transportFailure(`'${peer}' is already connected to a '${name}'`);
  if (verdict !== 'accepted') throw transportFailure(`'${peer}' refused the identity of '${name}'`);
}

/** The listener's last word. */
export const pronounce = (link: Link, verdict: 'accepted' | 'refused' | 'busy'): void =>
  // The link's reader finds out if it has broken.
  void say(link, verdict).catch(() => undefined);

/**
 * Resolves to the name that the dialer has proved, which then awaits `pronounce`. `pinnedFor` is
 * asked as soon as it claims one.
 */
export async function greetDialer(
  link: Link,
  { name, signer }: Credentials,
  pinnedFor: (peer: string) => string | undefined,
): Promise<string> {
  const [peer, wanted, challenge] = await hear(link, 3);
  const pinned = pinnedFor(peer);
  const ownChallenge = newChallenge();
  const terms = [peer, name, challenge, ownChallenge, signer.publicKey];
  await say(link, signer.publicKey, await signer.sign(statement('listener', terms)), ownChallenge);
  const proof = await hear(link, 2);
  try {
    if (pinned === undefined) throw transportFailure(`${describe(peer)} is not expected`);
    if (wanted !== name) throw transportFailure(`it asked for ${describe(wanted)}`);
    await checkProof(peer, pinned, proof, statement('dialer', terms));
  } catch (error) {
    pronounce(link, 'refused');
    throw error;
  }
  return peer;
}
