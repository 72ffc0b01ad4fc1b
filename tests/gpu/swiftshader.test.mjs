// The GPU checks on SwiftShader, the software adapter that comes with Chromium. It shows that results
// are right, and says nothing of speed.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { browserPath, describeInBrowser } from '../browser/harness.mjs';
import { readCases } from '../conformance/read-cases.mjs';
import { QUICK_COMPILING } from './compare.mjs';
import { allPassedOn, MILLISECONDS, runInNode } from './vulkan.mjs';

const MANIFEST = 'vk_swiftshader_icd.json';
// The compiler is the same as in Node, so these are the checks of the driver, and a few of shaders.
const IN_CHROMIUM = ['conformance', 'products', 'quantizedProducts', 'attention', 'loops', 'exactArithmetic', 'doubles', 'keptResults', 'assignmentsInPlace', 'cheapRepeats', 'placement', 'overlapAbortAndDispose', 'defaultLimits', 'spilling', 'lostData', 'deviceErrors', 'lostDevice']; // prettier-ignore

// Beside the browser itself, or in the library folder of a launcher such as /usr/bin/chromium.
function swiftShaderFolder() {
  const program = realpathSync(browserPath);
  const folder = [dirname(program), join(dirname(program), '../lib', basename(program))].find(
    (candidate) => existsSync(join(candidate, MANIFEST)),
  );
  if (!folder) throw new Error(`${MANIFEST} is not beside ${program}`);
  return folder;
}

describeInBrowser(
  'WebGPU on SwiftShader',
  (openPage) => {
    test(
      'in Chromium, which fetches the driver only for initGpu',
      async () => {
        const page = await openPage();
        const scripts = [];
        page.on('request', (request) => scripts.push(request.url()));
        await page.evaluate(async () => (await import('lazuli')).init());
        const loaded = await Promise.all(
          scripts
            .filter((url) => url.endsWith('.js'))
            .map(async (url) => (await page.request.get(url)).text()),
        );
        expect(loaded.length).toBeGreaterThan(0);
        expect(loaded.join()).not.toContain('createComputePipelineAsync');

        const cases = readCases().filter((_, at) => at % 101 === 0);
        const result = await page.evaluate(
          async ([chosenCases, names]) => {
            const lib = await import('lazuli');
            const nn = await import('/dist/browser/nn.js');
            const { checks, runChecks } = await import('/tests/gpu/checks.mjs');
            const refusesByDefault = !(await lib.initGpu());
            await lib.initGpu({ allowSoftware: true });
            return {
              adapter: lib.info().gpu,
              refusesByDefault,
              outcomes: await runChecks(
                { ...lib, nn },
                navigator.gpu,
                chosenCases,
                names.map((name) => [name, checks[name]]),
              ),
            };
          },
          [cases, IN_CHROMIUM],
        );
        expect(result).toEqual(allPassedOn(/swiftshader/i, IN_CHROMIUM));
      },
      MILLISECONDS,
    );

    test(
      'in Node, which then exits by itself',
      () => {
        const folder = swiftShaderFolder();
        expect(runInNode(join(folder, MANIFEST), folder, 8)).toEqual(allPassedOn(/swiftshader/i));
      },
      MILLISECONDS,
    );
  },
  { flags: ['--enable-unsafe-webgpu', '--use-webgpu-adapter=swiftshader', `--${QUICK_COMPILING}`] },
);
