// The `lazuli/secure` entry point.
export type { InputOptions } from './bounds.js';
export {
  Computation,
  computation,
  type Description,
  type Results,
  type Reveal,
} from './computation.js';
export type { KeptValue } from './kept.js';
export type { Check } from './overflow.js';
export type { Inputs } from './party.js';
export {
  additive,
  host,
  mirrored,
  replicated,
  type Host,
  type Mirrored,
  type Placement,
  type Sharing,
} from './placements.js';
export { portTransport, type Port } from './port-transport.js';
export type { SessionOptions } from './run.js';
export { Shares } from './shares.js';
export type { Transport } from './transport.js';
export { fixed, type FixedType, type Ring, type SecureType, type SharedType } from './types.js';
export { concat, SecureValue, stack, type SecureOperand, type SecureOperations } from './value.js';
export { createIdentity, fingerprint } from './identity.js';
export {
  socketTransport,
  type SocketOptions,
  type SocketPeer,
  type SocketTransport,
} from './socket-transport.js';
