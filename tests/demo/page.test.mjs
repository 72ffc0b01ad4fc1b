// Starts the demo as `npm run demo` does, and uses every panel.
import { spawn } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { jest } from '@jest/globals';
import { EXAMPLES } from '../../demo/page/examples.mjs';
import { describeInBrowser } from '../browser/harness.mjs';
import { ROOT, run, temporaryFolder } from '../package/programs.mjs';
import { PATIENCE_MILLISECONDS, plainHost, textOnceIt, visit } from './pages.mjs';

jest.setTimeout(PATIENCE_MILLISECONDS);

const site = temporaryFolder();
const folder = join(site, 'some/path');
const fixture = (name) => join(ROOT, 'tests/files', name);

test.each([['--port', 'x'], ['--what']])('the server refuses %s', (...parameters) => {
  const { status, stderr } = run(process.execPath, ['demo/serve.mjs', ...parameters]);
  expect([status, stderr]).toEqual([1, expect.stringContaining('Usage')]);
});

const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const settled = (page) => page.locator('#playground:not([data-state=running])').waitFor();

async function runCode(page, code) {
  await page.getByLabel('Code').fill(code);
  await page.getByLabel('Code').press('Control+Enter');
  await settled(page);
  return page.locator('#result').textContent();
}

async function holdAuction(page, bids) {
  for (const [at, bid] of bids.entries())
    await page.locator('.bidder input').nth(at).fill(String(bid));
  await press(page, 'Run the auction');
  expect(await textOnceIt(page, '#auction-note', /^(?!Bidding)./)).toMatch('again');
  return page.locator('.learnt').allTextContents();
}

function defineTests(openPage) {
  let server;
  let url;
  let problems;
  beforeAll(async () => {
    const parameters = ['demo/serve.mjs', '--port', '0', '--out', folder];
    server = spawn(process.execPath, parameters, {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    for await (const line of createInterface(server.stdout))
      if ((url = /http:\S+/.exec(line)?.[0])) return;
    throw new Error('The demo did not start');
  });
  afterAll(() => server.kill());
  afterEach(() => expect(problems).toEqual([]));
  const host = plainHost(site);

  async function openDemo(address = url, viewport = { width: 1280, height: 720 }) {
    const page = await openPage();
    await page.setViewportSize(viewport);
    problems = await visit(page, address);
    await settled(page);
    return page;
  }

  test('the playground shows the plan, the place, the time and the result', async () => {
    const page = await openDemo();
    expect(await runCode(page, 'const x = tensor([1, 2, 3]);\nx.mul(x).add(1).sum()')).toBe(
      'Tensor f64[]17',
    );
    expect(await page.locator('.output dd').allTextContents()).toEqual([
      '3 ops → 1 step',
      expect.stringMatching(/^CPU/),
      expect.stringMatching(/ m?s$/),
    ]);
    expect(await page.locator('#plan').textContent()).toMatch(/3 fused.*mul.*add.*sum/);

    await page.getByLabel('Code').fill('"<img src=x>"');
    expect(await textOnceIt(page, '#result', 'img')).toBe('<img src=x>');

    for (const name of Object.keys(EXAMPLES)) {
      await press(page, name);
      await settled(page);
      const error = await page.locator('#code-error').textContent();
      expect([name, error]).toEqual([
        name,
        name === 'A mistake' ? expect.stringMatching(/^CannotMatMul on line 6.*784/) : '',
      ]);
    }
    expect(await page.locator('.faulty').textContent()).toMatch('inputs.matmul(weights)');
    await runCode(page, 'tensor([1');
    expect(await page.locator('#code-error').textContent()).toMatch('SyntaxError');
  });

  test('files become variables, which outlast the stopping of an endless loop', async () => {
    const page = await openDemo();
    const dataTransfer = await page.evaluateHandle(
      (bytes) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(bytes)], '1 <b>.npy'));
        return transfer;
      },
      [...readFileSync(fixture('f4.npy'))],
    );
    await page.dispatchEvent('#editor', 'drop', { dataTransfer });
    expect(await textOnceIt(page, '#result', '[2, 3, 4]')).toMatch('248');
    await page
      .locator('#files')
      .setInputFiles(
        ['stored.npz', 'truncated.npy', 'bf16.safetensors', 'expected.json'].map(fixture),
      );
    expect(await textOnceIt(page, '#file-error', /./)).toMatch(
      /truncated.npy: .*\nexpected.json: .*not an/,
    );
    await settled(page);

    await page.getByLabel('Code').fill('for (;;);');
    await page.getByLabel('Code').press('Control+Enter');
    await press(page, 'Stop');
    await textOnceIt(page, '#code-error', 'Stopped');
    // Each holds the 24 numbers from -5, 11 apart.
    expect(await runCode(page, '_1__b_.add(layer_0_weight).sum()')).toBe(
      `Tensor f32[]${24 * (248 - 5)}`,
    );
  });

  test("a file's strings become variables, and its skipped entries are listed", async () => {
    const page = await openDemo();
    await page.locator('#files').setInputFiles(fixture('mixed.npz'));
    expect(await textOnceIt(page, '#file-error', /./)).toMatch(
      /^mixed.npz: skipped 'config': it holds Python objects.*skipped 3 more$/s,
    );
    expect(await page.locator('#tensors').textContent()).toMatch('words text[2, 3, 4]');
    await settled(page);
    expect(await runCode(page, 'words[1][2]')).toBe('["w20", "w21", "w22", "w23"]');
  });

  test('a digit drawn by pointer or keyboard finds its like, and the network learns it', async () => {
    const page = await openDemo();
    const pad = page.getByLabel('Drawing pad');
    const vote = async () => {
      await page.locator('#neighbours[aria-busy=false]').waitFor({ state: 'attached' });
      return page.locator('#vote').textContent();
    };
    await pad.scrollIntoViewIfNeeded();
    expect(await vote()).toBe('3');
    expect(await page.locator('#neighbours canvas').count()).toBe(12);
    expect(statSync(join(folder, 'mnist.npz')).size).toBeLessThan(2e6);

    const { x, y, width } = await pad.boundingBox();
    for (let i = 0; i <= 16; i++) {
      const angle = (Math.PI * i) / 8;
      await page.mouse.move(
        x + width * (0.5 + 0.22 * Math.sin(angle)),
        y + width * (0.5 - 0.3 * Math.cos(angle)),
      );
      if (i === 0) await page.mouse.down();
    }
    await page.mouse.up();
    expect(await vote()).toBe('0');
    await pad.press('Delete');
    expect(await vote()).toBe('–');
    for (const key of ['Space', ...Array(12).fill('ArrowDown'), 'Space']) await pad.press(key);
    expect(await vote()).toBe('1');

    await page.locator('#train').evaluate((button) => [button.click(), button.click()]);
    await textOnceIt(page, '#train-note', 'Stopped');
    await press(page, 'Train');
    await textOnceIt(page, '#train-note', 'Trained');
    expect(Number.parseFloat(await page.locator('#accuracy').textContent())).toBeGreaterThan(92);
    expect(
      (await page.locator('#loss-chart polyline').getAttribute('points')).split(' '),
    ).toHaveLength(600);
    await vote();
    expect(await page.locator('#guess').textContent()).toBe('1');
  });

  test('the race can be stopped, and times every runner, the GPU among them', async () => {
    const page = await openDemo(`${url}?software-gpu`);
    await page.getByLabel('Device').selectOption('gpu');
    expect(await runCode(page, "tensor([1, 2, 3], { dtype: 'f32' }).mul(2).sum()")).toMatch(/]12$/);
    expect(await page.locator('#place').textContent()).toBe('GPU');

    await page.locator('#start-race').evaluate((button) => [button.click(), button.click()]);
    await textOnceIt(page, '#race-note', 'Stopped');
    await press(page, 'Start the race');
    await textOnceIt(page, '#race-note', 'Finished');
    const outcomes = await page.locator('.outcome').allTextContents();
    expect(outcomes).toEqual(
      Array(8).fill(expect.stringMatching(/^[\d.]+ m?s [\d.]+×$|only one thread/)),
    );
  });

  test('three workers agree on the winner, from bytes that hold no bid and never repeat', async () => {
    const page = await openDemo();
    const seen = () => page.locator('.messages').allTextContents();
    const bids = [0x12345678, 0x2abcdef0, 0x2abcdef1];
    expect(await holdAuction(page, bids)).toEqual(Array(3).fill('C wins'));
    const first = await seen();
    expect(first.join()).not.toMatch(/78563412|f[01]debc2a/);
    await holdAuction(page, bids);
    for (const [at, log] of (await seen()).entries())
      expect([log.length, log === first[at]]).toEqual([first[at].length, false]);
    expect(await holdAuction(page, [0, 1e9, 1e9])).toEqual(Array(3).fill('B wins'));
  });

  test('the static build works from a sub-path with no isolation, at phone width', async () => {
    const page = await openDemo(`${host.origin}/some/path/index.html`, { width: 360, height: 740 });
    expect(await page.locator('#engine-note').textContent()).toMatch(/^One thread/);
    expect(await page.getByLabel('Heat map').count()).toBe(1);
    expect(host.requested).not.toContain('/some/path/mnist.npz');
    await page.getByLabel('Drawing pad').scrollIntoViewIfNeeded();
    await textOnceIt(page, '#vote', '3');
    expect(await holdAuction(page, [9, 8, 7])).toEqual(Array(3).fill('A wins'));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(host.requested.filter((path) => !path.startsWith('/some/path/'))).toEqual([]);
  });
}

describeInBrowser('the demo page', defineTests, {
  flags: ['--enable-unsafe-webgpu', '--use-webgpu-adapter=swiftshader'],
});
