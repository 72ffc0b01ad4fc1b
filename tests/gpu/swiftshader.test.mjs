// The GPU checks on SwiftShader, the software adapter that comes with Chromium. It shows that results
// are right, and says nothing of speed.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { browserPath, describeInBrowser } from '../browser/harness.mjs';
import { readCases } from '../conformance/read-cases.mjs';
import { checks } from './checks.mjs';
import { allPassedOn, MILLISECONDS, runInNode } from './vulkan.mjs';

const MANIFEST = 'vk_swiftshader_icd.json';
// These spend minutes compiling shaders, with the same compiler in Chromium as in Node.
const NODE_ONLY = [
  'products',
  'epilogues',
  'statistics',
  'longSums',
  'roughDevice',
  'secondOpinions',
];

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

        const cases = readCases().filter(({ id }) => /^(matmul|reduce)/.test(id));
        const names = Object.keys(checks).filter((name) => !NODE_ONLY.includes(name));
        const result = await page.evaluate(
          async (json) => {
            const lib = await import('lazuli');
            const { runChecks } = await import('/tests/gpu/checks.mjs');
            const refusesByDefault = !(await lib.initGpu());
            await lib.initGpu({ allowSoftware: true });
            return {
              adapter: lib.info().gpu,
              refusesByDefault,
              outcomes: await runChecks(lib, navigator.gpu, ...JSON.parse(json)),
            };
          },
          JSON.stringify([cases, names]),
        );
        expect(result).toEqual(allPassedOn(/swiftshader/i, names));
      },
      MILLISECONDS,
    );

    test(
      'in Node, which then exits by itself',
      () => {
        const folder = swiftShaderFolder();
        expect(runInNode(join(folder, MANIFEST), folder)).toEqual(
          allPassedOn(/swiftshader/i, Object.keys(checks)),
        );
      },
      MILLISECONDS,
    );
  },
  { flags: ['--enable-unsafe-webgpu', '--use-webgpu-adapter=swiftshader'] },
);
