// What a party that gives up tells its peers: the kind of failure, and whose it was. Its own error
// could tell of its inputs, and so stays with it.
import { OpError, type ErrorCode } from '../../base/errors.js';

// A notice is a place in this list, then the culprit's name unless that is the sender.
const FAULTS = [
  ['failed', 'TransportFailed', 'failed or was stopped'],
  ['mismatch', 'ProgramMismatch', 'found that the parties have different programs'],
  ['silent', 'Timeout', 'went silent'],
  ['absent', 'Timeout', 'did not connect'],
  ['lost', 'TransportFailed', 'lost its connection'],
] as const satisfies readonly (readonly [string, ErrorCode, string])[];

export type Fault = (typeof FAULTS)[number][0];

const blames = new WeakMap<object, { fault: Fault; culprit: string }>();

/** Marks an error as another party's doing. */
export function blame(culprit: string, fault: Fault, error: OpError): OpError {
  blames.set(error, { fault, culprit });
  return error;
}

export function noticeOf(error: unknown): Uint8Array {
  const isMismatch = error instanceof OpError && error.code === 'ProgramMismatch';
  const { fault, culprit } = isMismatch
    ? { fault: 'mismatch', culprit: '' }
    : (blames.get(error as object) ?? { fault: 'failed', culprit: '' });
  const place = FAULTS.findIndex(([known]) => known === fault);
  return Uint8Array.of(place, ...new TextEncoder().encode(culprit));
}

/** The error that a notice ends the run with. It is passed on with the same culprit. */
export function readNotice(from: string, notice: Uint8Array, parties: readonly string[]): OpError {
  const [fault, code, deed] = FAULTS[notice[0]] ?? FAULTS[0];
  const named = new TextDecoder().decode(notice.subarray(1));
  const stranger = named === '' ? 'it' : 'a party that is not in this program';
  const subject = parties.includes(named) ? `'${named}'` : stranger;
  const error = new OpError(code, `run: '${from}' ended the run: ${subject} ${deed}`);
  return blame(named || from, fault, error);
}
