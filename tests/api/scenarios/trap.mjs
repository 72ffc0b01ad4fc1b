// Makes every generated loop trap, on the workers or on all threads.
import { syncBuiltinESMExports } from 'node:module';
import workerThreads from 'node:worker_threads';
import { arange, info, init, scope, stats, tensor } from 'lazuli';
import { report } from '../support/report.mjs';

// (module (func (export "f") (param i32 i32 i32 i32) unreachable))
function sabotage() {
  const { Instance, Module } = WebAssembly;
  // prettier-ignore
  const trapping = new Module(Uint8Array.of(
    0, 97, 115, 109, 1, 0, 0, 0, 1, 8, 1, 96, 4, 127, 127, 127, 127, 0, 3, 2, 1, 0,
    7, 5, 1, 1, 102, 0, 0, 10, 5, 1, 3, 0, 0, 11,
  ));
  WebAssembly.Instance = function (module, imports) {
    return new Instance(imports.e?.m ? trapping : module, imports);
  };
}

workerThreads.Worker = class extends workerThreads.Worker {
  constructor(program, options) {
    super(`(${sabotage})(); ${program}`, options);
  }
};
syncBuiltinESMExports();
if (process.env.TRAP_ON === 'all') sabotage();

await init({ threads: 3 });
const x = tensor(new Float32Array(2 ** 22));

/** A run ends well if the caller gets through it before a worker joins in. */
async function firstError(run) {
  for (;;) {
    try {
      (await run()).dispose();
    } catch ({ code, message }) {
      return { code, message };
    }
  }
}

const before = stats().liveBytes;
const value = x.mul(x).add(x);
report({
  errors: [
    await firstError(() => value.materialize()),
    await firstError(() => value.materializeAsync()),
  ],
  leaked: stats().liveBytes - before,
  afterwards: scope(() => arange(1000).sum().item()),
  threads: info().threads,
});
