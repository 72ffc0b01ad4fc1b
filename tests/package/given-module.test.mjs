// `init({ wasmModule })`, with each build and with things that are none.
import { installedProject, ON_TWO_THREADS, oneThread } from './installed.mjs';
import { outputOf } from './programs.mjs';

const { project } = installedProject();

/** `module` is code, which may call `bytesOf(build)` and `compiled(build)`. */
function outcomeWith(module, threads = 2) {
  const program = `import { readFileSync } from 'node:fs';
    import { init } from 'lazuli';
    import { compute } from './compute.js';
    import { outcomeOf } from './report.js';
    const bytesOf = (build) => readFileSync(new URL(import.meta.resolve('lazuli/wasm/' + build + '.wasm')));
    const compiled = (build) => new WebAssembly.Module(bytesOf(build));
    const started = init({ threads: ${threads}, wasmModule: ${module} });
    console.log(JSON.stringify(await outcomeOf(started.then(compute))));`;
  const parameters = ['--input-type=module', '-e', program];
  return JSON.parse(outputOf(process.execPath, parameters, { cwd: project }));
}

test.each([
  ['lazuli', 2, { ...oneThread(/lazuli\.wasm, which has no threads/), relaxedSimd: false }],
  ['lazuli-threads', 2, { ...ON_TWO_THREADS, relaxedSimd: false }],
  ['lazuli-threads-relaxed', 1, { ...oneThread(/threads: 1/), relaxedSimd: true }],
])('the module of %s decides the build, with %d threads asked for', (build, threads, outcome) => {
  expect(outcomeWith(`compiled('${build}')`, threads)).toMatchObject(outcome);
});

test.each([
  ['bytes', "bytesOf('lazuli')"],
  ['another module', "new WebAssembly.Module(bytesOf('lazuli').subarray(0, 8))"],
  ['null', 'null'],
])('%s is refused', (_, module) => {
  expect(outcomeWith(module)).toEqual({
    code: 'InvalidArgument',
    message: expect.stringMatching(/wasmModule.*lazuli\/wasm/),
  });
});
