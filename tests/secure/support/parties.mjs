// The hosts that the tests share, and a run of all a program's parties in this thread.
import { tensor } from 'lazuli';
import { additive, computation, host, mirrored, portTransport, replicated } from 'lazuli/secure';

export const [a, b, c, owner, reader] = ['a', 'b', 'c', 'owner', 'reader'].map(host);
export const trio = replicated([a, b, c]);
export const pair = additive([a, b]);
export const everyone = mirrored([a, b, c]);

export const HEADER_BYTES = 12;
/** A timeout so long that a slow machine adds no message to a run. */
export const NO_HEARTBEATS = 2 ** 30;

/** Collects the inputs of a computation as it is built. */
export class Scene {
  inputs = {};
  #count = 0;

  at(where, values, type, options) {
    const name = `x${this.#count++}`;
    (this.inputs[where.name] ??= {})[name] = values;
    return where.input(name, values.shape, type, options);
  }

  /** From an outsider, so that none of the three shares is zero. */
  secret(values, type, options) {
    const given = Array.isArray(values) ? tensor(values) : values;
    return trio.share(this.at(owner, given, type, options));
  }

  /** Simulates, and gives a tensor for each value. Every input must be beneath one. */
  open(values, receiver = reader) {
    const outputs = Object.entries(values).map(([name, x]) => [name, x.reveal(receiver)]);
    return computation(Object.fromEntries(outputs)).simulate(this.inputs)[receiver.name];
  }
}

/** A transport for each name, connected to all the others. */
export function connect(names) {
  const ports = Object.fromEntries(names.map((name) => [name, {}]));
  names.forEach((first, index) => {
    for (const second of names.slice(index + 1)) {
      const { port1, port2 } = new MessageChannel();
      ports[first][second] = port1;
      ports[second][first] = port2;
    }
  });
  return Object.fromEntries(names.map((name) => [name, portTransport(ports[name])]));
}

export const namesIn = (program) => Object.keys(program.describe().bytesSent);

/**
 * Runs every party, and gives each one's outputs or error, and all that was sent. `tamper` may turn
 * a message into a list of others, and `optionsFor` may change a party's options or `program`.
 */
export async function runAll(program, inputs, { tamper, optionsFor } = {}) {
  const names = namesIn(program);
  const transports = connect(names);
  const messages = [];
  const between = (from, to) => messages.filter((one) => one.from === from && one.to === to);
  const results = {};
  const runOne = async (as) => {
    const transport = {
      async send(to, bytes) {
        const message = { from: as, to, bytes, number: between(as, to).length };
        messages.push(message);
        for (const sent of tamper?.(message) ?? [bytes]) await transports[as].send(to, sent);
      },
      receive: transports[as].receive,
      close: transports[as].close,
    };
    const { program: own = program, ...options } = optionsFor?.(as, transports[as]) ?? {};
    results[as] = await own
      .run({ as, inputs: inputs[as], transport, timeout: NO_HEARTBEATS, ...options })
      .catch((error) => error);
  };
  await Promise.all(names.map(runOne));
  for (const transport of Object.values(transports)) transport.close();
  return { results, messages };
}

export const payloadOf = ({ bytes }) => bytes.subarray(HEADER_BYTES);
