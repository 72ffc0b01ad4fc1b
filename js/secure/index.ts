// The `lazuli/secure` entry point.
export type { InputOptions } from './language/bounds.js';
export {
  Computation,
  computation,
  type Description,
  type Results,
  type Reveal,
} from './session/computation.js';
export type { KeptValue } from './language/kept.js';
export type { Check } from './language/overflow.js';
export type { Inputs } from './session/party.js';
export {
  additive,
  host,
  mirrored,
  replicated,
  type Host,
  type Mirrored,
  type Placement,
  type Sharing,
} from './language/placements.js';
export { portTransport, type Port } from './transport/port-transport.js';
export type { SessionOptions } from './session/run.js';
export { Shares } from './language/shares.js';
export type { Transport } from './transport/transport.js';
export {
  fixed,
  type FixedType,
  type Ring,
  type SecureType,
  type SharedType,
} from './language/types.js';
export {
  concat,
  SecureValue,
  stack,
  type SecureOperand,
  type SecureOperations,
} from './language/value.js';
export { createIdentity, fingerprint } from './transport/identity.js';
export {
  socketTransport,
  type SocketOptions,
  type SocketPeer,
  type SocketTransport,
} from './transport/socket-transport.js';
