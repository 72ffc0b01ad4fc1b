// Starts the demo as `npm run demo` does, and uses every panel. The tests are in the modules beside
// this one, so that they share one build.
import { spawn } from 'node:child_process';
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { jest } from '@jest/globals';
import { download } from '../../examples/models/hub.mjs';
import { CHROMIUM } from '../../scripts/chromium.mjs';
import { FIREFOX } from '../browser/firefox.mjs';
import { describeWith } from '../browser/harness.mjs';
import { ROOT, run, temporaryFolder } from '../package/programs.mjs';
import { settled } from './actions.mjs';
import { testDigits } from './digits.mjs';
import { testFiles } from './files.mjs';
import { testHosting } from './hosting.mjs';
import { PATIENCE_MILLISECONDS, visit } from './pages.mjs';
import { MODEL, testPanels } from './panels.mjs';
import { testPlayground } from './playground.mjs';

jest.setTimeout(PATIENCE_MILLISECONDS);

const SOFTWARE_GPU = [
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
  // With it, SwiftShader takes about ten times as long to compile a shader.
  '--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
];

const site = temporaryFolder();
const folder = join(site, 'some/path');
let server;
let url;

async function startDemo() {
  const parameters = ['demo/serve.mjs', '--port', '0', '--out', folder];
  server = spawn(process.execPath, parameters, { cwd: ROOT, stdio: ['ignore', 'pipe', 'inherit'] });
  for await (const line of createInterface(server.stdout))
    if ((url = /http:\S+/.exec(line)?.[0])) return;
  throw new Error('The demo did not start');
}

beforeAll(async () => {
  await startDemo();
  await download(MODEL, 'onnx/model_quantized.onnx');
  symlinkSync(dirname(await download(MODEL, 'tokenizer.json')), join(folder, 'model'));
});
afterAll(() => server.kill());

test.each([['--port', 'x'], ['--what']])('the server refuses %s', (...parameters) => {
  const { status, stderr } = run(process.execPath, ['demo/serve.mjs', ...parameters]);
  expect([status, stderr]).toEqual([1, expect.stringContaining('Usage')]);
});

function defineTests(newPage) {
  let problems;
  let excused;
  beforeEach(() => void ([problems, excused] = [[], undefined]));
  afterEach(() => expect(problems.filter((problem) => !excused?.test(problem))).toEqual([]));

  /** `before` gets the page while it is still blank. */
  async function open({ address = url, query = '', viewport, before } = {}) {
    const page = await newPage();
    await page.setViewportSize(viewport ?? { width: 1280, height: 720 });
    await before?.(page);
    problems = await visit(page, address + query);
    await settled(page);
    return page;
  }

  const demo = { open, site, folder, excuse: (pattern) => (excused = pattern) };
  describe('the playground', () => testPlayground(demo));
  describe('files', () => testFiles(demo));
  describe('digits', () => testDigits(demo));
  describe('the other panels', () => testPanels(demo));
  describe('hosting', () => testHosting(demo));
}

describeWith(CHROMIUM, 'the demo page', defineTests, SOFTWARE_GPU);

describeWith(FIREFOX, 'the demo page in Firefox', (newPage) => {
  test('code, files, the simulation, the digits, the model and the auction all work', async () => {
    const html = readFileSync(join(folder, 'index.html'), 'utf8');
    writeFileSync(
      join(folder, 'tour.html'),
      `${html}<script type="module" src="tour.mjs"></script>`,
    );
    copyFileSync(join(ROOT, 'tests/demo/tour.mjs'), join(folder, 'tour.mjs'));
    const page = await newPage();
    const report = new Promise((resolve, reject) => {
      page.on('pageerror', reject);
      page.on('console', ({ text }) => text().startsWith('Tour: ') && resolve(text()));
    });
    await page.goto(`${url}tour.html`);
    const { accuracy, ...seen } = JSON.parse((await report).slice('Tour: '.length));
    expect(seen).toEqual({
      example: expect.stringMatching(/ops → \d steps?/),
      module: '[[1, 0], [0, 1]]',
      mistake: expect.stringMatching(/^CannotMatMul on line 2/),
      lateError: 'Error on line 2late',
      file: '[5, 0, 4]',
      frames: expect.stringMatching(/^\d+ a second$/),
      digit: ['3', '3'],
      match: expect.stringMatching('Knead the dough'),
      winner: 'B wins',
    });
    expect(accuracy).toBeGreaterThan(92);
  });
});
