// Native NumPy on one thread, in a Python process that lasts a whole benchmark, so that its rounds
// can alternate with Lazuli's. The variable PYTHON names the interpreter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { loadNpz } from '../../dist/io/index.js';

const FEWEST_CALLS = 2;
const ONE_THREAD = { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };

/** The least CPU time of `run` in milliseconds, from about `budgetMs` of calls, as child.py takes it. */
export function leastTime(run, budgetMs) {
  let [least, total] = [Infinity, 0];
  for (let calls = 0; calls < FEWEST_CALLS || total < budgetMs; calls++) {
    const start = process.cpuUsage();
    run();
    const { user, system } = process.cpuUsage(start);
    least = Math.min(least, (user + system) / 1000);
    total += (user + system) / 1000;
  }
  return least;
}

/** Python source runs in one namespace, which starts with `np`. Await each call before the next. */
export async function startNumpy() {
  const python = process.env.PYTHON ?? 'python3';
  const child = spawn(python, [fileURLToPath(new URL('child.py', import.meta.url))], {
    env: { ...process.env, ...ONE_THREAD },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  await once(child, 'spawn');
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask(...request) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`${python} stopped; it needs NumPy 2`);
    const { result, error } = JSON.parse(value);
    if (error) throw new Error(`${error}, in ${request[1]}`);
    return result;
  }

  const features = "np.show_config('dicts')['SIMD Extensions'].get('found', [])";
  return {
    /** Its version, and the instruction sets that it uses here. */
    title: await ask('evaluate', `' '.join(['NumPy', np.__version__, *${features}])`),
    /** Runs statements. */
    execute: (source) => ask('execute', source),
    /** The value of an expression that JSON can hold. */
    evaluate: (expression) => ask('evaluate', expression),
    /** As `leastTime`, for an expression. */
    leastTime: (expression, budgetMs) => ask('least_time', expression, budgetMs, FEWEST_CALLS),
    /** The array, or tuple or list of arrays, that an expression gives, as a list of tensors. */
    async tensors(expression) {
      const folder = mkdtempSync(join(tmpdir(), 'lazuli-numpy-'));
      try {
        const path = join(folder, 'arrays.npz');
        await ask('save', expression, path);
        return [...(await loadNpz(path)).values()];
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
    close: () => void child.stdin.end(),
  };
}
