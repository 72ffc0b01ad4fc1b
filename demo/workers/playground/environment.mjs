// What the visitor's code finds around it: Lazuli, modules to import, a console and timers.
import * as lazuli from 'lazuli';
import { Animation } from './animation.mjs';
import { textOf } from './text.mjs';

const MOST_LOGS = 200;
const CONSOLE_METHODS = ['log', 'info', 'debug', 'warn', 'error', 'dir', 'table'];

const MODULES = new Map([
  ['lazuli', () => lazuli],
  ['lazuli/io', () => import('lazuli/io')],
  ['lazuli/nn', () => import('lazuli/nn')],
  ['lazuli/onnx', () => import('lazuli/onnx')],
  ['lazuli/secure', () => import('lazuli/secure')],
  ['@huggingface/tokenizers', () => import('@huggingface/tokenizers')],
]);

export async function importFrom(specifier, name) {
  if (!MODULES.has(specifier))
    throw new Error(`There is no '${specifier}' here, only ${[...MODULES.keys()].join(', ')}`);
  const module = await MODULES.get(specifier)();
  if (name === undefined) return module;
  if (!(name in module)) throw new Error(`'${specifier}' has no export named '${name}'`);
  return module[name];
}

function consoleFor(print) {
  let count = 0;
  function log(...items) {
    // An endless loop that logs must not flood the page's thread, where Stop is.
    if (++count <= MOST_LOGS) print(items.map(textOf).join(' '));
    else if (count === MOST_LOGS + 1) print(`… only the first ${MOST_LOGS} messages are shown`);
  }
  return { ...console, ...Object.fromEntries(CONSOLE_METHODS.map((method) => [method, log])) };
}

/** The surroundings of one run. */
export class Environment {
  #timers = [];

  constructor(print) {
    const tracked =
      (start) =>
      (...parameters) => {
        this.#timers.push(start(...parameters));
        return this.#timers.at(-1);
      };
    this.variables = {
      ...lazuli,
      animate: (...parameters) => new Animation(...parameters),
      console: consoleFor(print),
      setTimeout: tracked(setTimeout),
      setInterval: tracked(setInterval),
    };
  }

  /** Ends its timers, which would otherwise log and throw into later runs. */
  close() {
    for (const timer of this.#timers) clearTimeout(timer);
  }
}
