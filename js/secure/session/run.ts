// The asynchronous session: one party, with a transport to the others.
//
// Peers greet each other with the program's hash, exchange keys, run the program's rounds, and then
// say that they have finished. A party gives its outputs only once all the parties have.
import { checkOptions, checkProgressOptions, describe, invalid } from '../../base/arguments.js';
import { OpError } from '../../base/errors.js';
import { Conversation, OPENING_ROUNDS, type Script } from './conversation.js';
import { refuse } from '../language/held.js';
import { framedBytesOf } from './line.js';
import { Masks } from './masks.js';
import { refuseOverflow } from '../language/overflow.js';
import { Party, type Inputs, type Outputs } from './party.js';
import type { PartyProgram, Program } from './program.js';
import { importKey, KEY_BYTES, randomBytes, sha256 } from '../transport/randomness.js';
import { reachOf } from './reach.js';
import {
  checkTimeout,
  DEFAULT_TIMEOUT,
  transportFailure,
  type Transport,
} from '../transport/transport.js';

/** Options of `Computation.run`. */
export interface SessionOptions {
  /** The name of the host that this process is. */
  as: string;
  /** That host's inputs, and no others. */
  inputs?: Inputs;
  /** It stays open after a run that succeeds, and is closed by one that fails. */
  transport: Transport;
  /** Aborting it ends the run at every party, unless all have already finished. */
  signal?: AbortSignal;
  /** How long a connected peer may be silent, in milliseconds. The default is 60,000. */
  timeout?: number;
}

// Change this whenever a message, or the meaning of a node, does.
const PROTOCOL_VERSION = 'lazuli/secure 2';
// A greeting is the start of the hash, the sender's and the receiver's places among the sorted
// names, and the sender's timeout. Its size is the same in every version, so any two can compare.
const HASH_BYTES = 28;
const TIMEOUT_AT = HASH_BYTES + 4;
const GREETING_BYTES = TIMEOUT_AT + 4;

/** The rounds that open and close a run. */
export const sessionRoundsOf = (program: Program): number => OPENING_ROUNDS + 2 * reachOf(program);

// A program may run thousands of times.
const hashes = new WeakMap<Program, Uint8Array>();

async function hashOf(program: Program): Promise<Uint8Array> {
  const lines = [PROTOCOL_VERSION, program.listing()];
  for (const constant of program.constants()) lines.push((await sha256(constant.bytes())).join());
  return sha256(new TextEncoder().encode(lines.join('\n')));
}

/** The groups whose keys `from` makes and gives to `to`. Nobody else ever has a group's key. */
const groupsBetween = (program: Program, from: string, to: string): string[] =>
  [...program.groups]
    .filter(([, names]) => names[0] === from && names.includes(to))
    .map(([group]) => group);

/** The size of each payload that one peer sends to another, in order. */
function payloadSizes(program: Program, from: string, to: PartyProgram): number[] {
  return [
    GREETING_BYTES,
    groupsBetween(program, from, to.name).length * KEY_BYTES,
    ...to.receives.filter((parcel) => parcel.from === from).map((parcel) => parcel.bytes),
    ...new Array<number>(2 * reachOf(program)).fill(0),
  ];
}

/** All that a party hands to its transport in a run, apart from heartbeats. */
export const bytesSentBy = (program: Program, from: string): number =>
  program
    .party(from)
    .peers.flatMap((to) => payloadSizes(program, from, program.party(to)))
    .reduce((total, bytes) => total + framedBytesOf(bytes), 0);

class Session {
  readonly #masks: Masks;
  readonly #own: PartyProgram;

  constructor(
    private readonly program: Program,
    private readonly party: Party,
    private readonly conversation: Conversation,
  ) {
    this.#own = party.program;
    this.#masks = new Masks(program);
  }

  async run(): Promise<void> {
    await this.#open();
    await this.#compute();
    await this.conversation.close(reachOf(this.program));
  }

  async #open(): Promise<void> {
    const { program } = this;
    const { name } = this.#own;
    const hash = hashes.get(program) ?? (await hashOf(program));
    hashes.set(program, hash);
    const keys = new Map<string, Uint8Array>();
    for (const group of groupsBetween(program, name, name)) keys.set(group, randomBytes(KEY_BYTES));
    const received = await this.conversation.open((peer) => ({
      ...this.#greetings(peer, hash),
      sizes: payloadSizes(program, peer, this.#own),
      keys: Uint8Array.from(
        groupsBetween(program, name, peer).flatMap((group) => [...(keys.get(group) ?? [])]),
      ),
    }));
    for (const [peer, payload] of received) {
      groupsBetween(program, peer, name).forEach((group, index) =>
        keys.set(group, payload.subarray(index * KEY_BYTES, (index + 1) * KEY_BYTES)),
      );
    }
    for (const [group, bytes] of keys) this.#masks.keys.set(group, await importKey(bytes));
  }

  #greetings(peer: string, hash: Uint8Array): Pick<Script, 'greeting' | 'checkGreeting'> {
    const { name } = this.#own;
    const names = [...this.program.parties.keys()];
    const heading = (from: string, to: string): Uint8Array => {
      const places = Uint16Array.of(names.indexOf(from), names.indexOf(to));
      return Uint8Array.of(...hash.subarray(0, HASH_BYTES), ...new Uint8Array(places.buffer));
    };
    const timeout = Uint32Array.of(Math.ceil(this.conversation.timeout));
    return {
      greeting: Uint8Array.of(...heading(name, peer), ...new Uint8Array(timeout.buffer)),
      checkGreeting(payload) {
        const differsAt = heading(peer, name).findIndex((byte, at) => byte !== payload[at]);
        if (differsAt >= HASH_BYTES)
          throw transportFailure(`run: the connection to '${peer}' leads to another party`);
        if (differsAt < 0)
          return new DataView(payload.buffer, payload.byteOffset).getUint32(TIMEOUT_AT, true);
        throw new OpError(
          'ProgramMismatch',
          `run: '${peer}' has a different program, constant or version of Lazuli; compare describe().graph`,
        );
      },
    };
  }

  async #compute(): Promise<void> {
    const { party, conversation } = this;
    const { stages, receives } = this.#own;
    let arrived = 0;
    for (const stage of stages) {
      const masks = party.missingMasks(stage);
      const streams = await Promise.all(masks.map((mask) => this.#masks.take(mask)));
      for (const mask of masks) party.take(mask, streams.shift() as Uint8Array);
      for (; arrived < receives.length && receives[arrived].round < stage.round; arrived++)
        party.unpack(receives[arrived], await conversation.receive(receives[arrived].from));
      const results = await stage.skeleton.runAsync(party.argumentsFor(stage), {
        device: 'cpu',
        signal: conversation.failure,
      });
      const payloads = party.conclude(stage, results);
      await Promise.all(stage.sends.map(({ to }, i) => conversation.send(to, payloads[i])));
    }
  }
}

const busyTransports = new WeakSet<Transport>();

export async function run(program: Program, options: SessionOptions): Promise<Outputs> {
  const known = ['as', 'inputs', 'transport', 'signal', 'timeout'] as const;
  const {
    as,
    inputs,
    transport,
    signal,
    timeout = DEFAULT_TIMEOUT,
  } = checkOptions('run', options, known);
  if (as === undefined || !program.parties.has(as)) {
    const names = [...program.parties.keys()].join(', ');
    refuse('run', `"as" must name one of the hosts ${names}, got ${describe(as)}`);
  }
  const methods = ['send', 'receive', 'close'] as const;
  if (!transport || !methods.every((method) => typeof transport[method] === 'function'))
    throw invalid('run', 'transport', 'an object with send, receive and close', transport);
  if (transport.waitForPeer !== undefined && typeof transport.waitForPeer !== 'function')
    refuse('run', "the transport's waitForPeer must be a function, if it has one");
  checkTimeout('run', timeout);
  if (signal?.aborted !== true) checkProgressOptions('run', { signal });
  if (busyTransports.has(transport)) refuse('run', 'the transport is carrying another run');

  const party = new Party('run', program.party(as));
  const parties = [...program.parties.keys()];
  const conversation = new Conversation(transport, party.program.peers, parties, timeout);
  const abort = () =>
    conversation.abort(new OpError('Aborted', 'run: aborted', { cause: signal?.reason }));
  busyTransports.add(transport);
  signal?.addEventListener('abort', abort);
  let outputs;
  try {
    if (signal?.aborted) abort();
    party.supply(inputs);
    await new Session(program, party, conversation).run();
    conversation.failure.throwIfAborted();
    outputs = party.takeOutputs();
  } catch (error) {
    conversation.fail(error);
    await conversation.giveUp();
    throw conversation.failure.reason;
  } finally {
    signal?.removeEventListener('abort', abort);
    busyTransports.delete(transport);
    party.dispose();
  }
  // The run itself has succeeded, and the peers are told nothing, since only receivers may know.
  return outputs ?? refuseOverflow('run', program.checks);
}
