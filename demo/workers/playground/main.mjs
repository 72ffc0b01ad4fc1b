// Runs the playground's code, with Lazuli's exports and what dropped files hold as its variables.
import { info, initGpu } from 'lazuli';
import { announce, answer, describeError } from '../answer.mjs';
import { loading, startEngine } from '../downloads.mjs';
import { Animation } from './animation.mjs';
import { Environment, importFrom } from './environment.mjs';
import { readFile, typeOf } from './files.mjs';
import { measure, outcomeOf } from './outcome.mjs';
import { located, Program } from './program.mjs';

const BUILT_IN_NAMES = Object.keys(new Environment().variables);

// Each file's variables, by the file's name.
const files = new Map();
let latest = {};

// The code's callbacks may throw after its run has ended. That is its error, not the worker's.
for (const type of ['error', 'unhandledrejection']) {
  self.addEventListener(type, (event) => {
    event.preventDefault();
    const error = describeError(located(event.error ?? event.reason ?? event.message));
    announce({ runId: latest.runId, error });
  });
}

const rethrowLocated = (error) => Promise.reject(located(error));

async function run({ runId, code, device }) {
  latest.environment?.close();
  const environment = new Environment((log) => announce({ runId, log }));
  const current = (latest = { runId, environment });
  const program = new Program(code);
  const dropped = Object.fromEntries([...files.values()].flatMap((variables) => [...variables]));
  const hidden = program.declared.filter((name) => Object.hasOwn(dropped, name));
  if (hidden.length > 0) announce({ runId, hidden });
  const value = await program.run({ ...environment.variables, ...dropped }, importFrom);
  if (!(value instanceof Animation)) return outcomeOf(value, device);
  current.nextFrame = () => value.nextFrame(device);
  const { figures } = await measure([value.upcoming().picture], device);
  return { ...figures, isAnimation: true };
}

answer({
  async start({ allowSoftware }) {
    await startEngine();
    await loading('The GPU driver', () => initGpu({ allowSoftware }));
    return info();
  },

  async load(file, onProgress) {
    const taken = [...BUILT_IN_NAMES, ...file.takenNames];
    const { variables, skipped } = await readFile(file, taken, onProgress);
    files.set(file.name, variables);
    const listed = Array.from(variables, ([name, value]) => ({ name, type: typeOf(value) }));
    return { variables: listed, skipped };
  },

  run: (request) => run(request).catch(rethrowLocated),
  frame: () => latest.nextFrame().catch(rethrowLocated),
});
