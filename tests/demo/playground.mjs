// The playground's results, errors, editor and links.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXAMPLES } from '../../demo/page/playground/examples.mjs';
import { ROOT } from '../package/programs.mjs';
import { codeOf, editorOf, press, runCode, settled, startCode, textOf } from './actions.mjs';
import { textOnceIt } from './pages.mjs';

export function testPlayground({ open }) {
  test('it shows the plan with its times, the place and the result, and every example runs', async () => {
    const page = await open();
    expect(await runCode(page, 'const x = tensor([1, 2, 3]);\nx.mul(x).add(1).sum()')).toBe(
      'Tensor f64[]17',
    );
    expect(await page.locator('.output dd').allTextContents()).toEqual([
      '3 ops → 1 step',
      expect.stringMatching(/^CPU/),
      expect.stringMatching(/ m?s$/),
    ]);
    expect(await textOf(page, '#plan')).toMatch(/3 fused · [\d.]+ ms.*mul.*add.*sum/);

    await editorOf(page).fill(
      'console.log("<img src=y>"); ({ "<img src=z>": ones(1), a: "<img src=x>" })',
    );
    expect(await textOnceIt(page, '#result', 'img')).toMatch(/<img src=z>.*<img src=x>/);
    expect(await page.locator('#playground img[src]').count()).toBe(0);

    for (const name of Object.keys(EXAMPLES)) {
      await press(page, name);
      await settled(page);
      expect([name, await textOf(page, '#code-error')]).toEqual([
        name,
        name === 'A mistake' ? expect.stringMatching(/^CannotMatMul on line 6.*784/) : '',
      ]);
    }
    expect(await textOf(page, '.faulty')).toMatch('inputs.matmul(weights)');
  });

  test('any last expression, and what is logged, is shown with its values', async () => {
    const page = await open();
    const cells = () => page.locator('#result td').allTextContents();
    await runCode(page, 'const x = tensor([3, 4]);\ngrad(x.mul(x).sum(), { x })');
    expect([await textOf(page, '#result h4'), await cells()]).toEqual(['.x', ['6', '8']]);
    await runCode(page, 'linalg.svd(tensor([[5, 0], [0, 7]]))');
    expect((await cells()).slice(4, 6)).toEqual(['7', '5']);
    expect(await runCode(page, 'info()')).toMatch(/threads: \d+,\s+threadsReason/);
    expect(await runCode(page, 'eye(2).toArray()')).toBe('[[1, 0], [0, 1]]');
    expect(await runCode(page, 'ones(2).data()')).toBe('Float64Array [1, 1]');
    expect(await runCode(page, 'const a = {}; a.a = a')).toBe('{ a: [circular] }');
    await runCode(page, "console.log('sum', ones(2).add(1), new Map([[1n, {}]]))");
    expect(await textOf(page, '#log')).toBe('sum Tensor f64[2]\n[2, 2] Map { 1n => {} }\n');

    await startCode(page, 'for (let i = 0; ; i++) console.log(i);');
    expect(await textOnceIt(page, '#log', 'only the first')).toMatch(/^0\n.*\n199\n…/s);
    await press(page, 'Stop');
    expect(await runCode(page, '1 + 1')).toBe('2');
    expect(await textOf(page, '#log')).toBe('');
  });

  test("modules run, the README's among them, and errors mark their lines", async () => {
    const page = await open();
    const errorOf = async (code) => {
      await runCode(page, code);
      return [await textOf(page, '#code-error'), await textOf(page, '.faulty')];
    };
    const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
    const [, example, value] = /```js\n(.*?=> (\d+)\n)```/s.exec(readme);
    expect(await runCode(page, example)).toBe(value);
    expect(await runCode(page, "import * as nn from 'lazuli/nn'\nnn.silu(zeros(1)).item()")).toBe(
      '0',
    );
    expect(await errorOf('1;\nconst = 2;\n3')).toEqual([
      'SyntaxError on line 2Unexpected token',
      'const = 2;',
    ]);
    expect(
      await errorOf("import {\n  ones as one,\n} from 'lazuli';\nawait 0;\none(2).nope()"),
    ).toEqual([expect.stringMatching(/^TypeError on line 5/), 'one(2).nope()']);
    expect((await errorOf("import { nope } from 'lazuli'"))[0]).toMatch("no export named 'nope'");
    expect((await errorOf("import fs from 'fs'"))[0]).toMatch("There is no 'fs' here, only lazuli");
  });

  test('an error from a timer or a promise is shown, and later runs are free of it', async () => {
    const page = await open();
    await runCode(page, "setInterval(() => {\n  throw new Error('late');\n});");
    expect(await textOnceIt(page, '#code-error', 'late')).toBe('Error on line 2late');
    expect(
      await runCode(page, 'await new Promise((go) => setTimeout(go, 20));\nones(3).sum()'),
    ).toMatch(/3$/);
    expect(await textOf(page, '#code-error')).toBe('');
    await runCode(page, "void Promise.reject(new RangeError('lost'))");
    expect(await textOnceIt(page, '#code-error', 'lost')).toMatch(/^RangeError/);
  });

  test('typed code outlasts an example, an edit of that example, and a reload', async () => {
    const page = await open();
    await runCode(page, '6 * 7');
    await press(page, 'Gradient');
    await editorOf(page).press('Control+z');
    expect(await codeOf(page)).toBe('6 * 7');
    await press(page, 'Gradient');
    await runCode(page, '5 * 5');
    await page.reload();
    await settled(page);
    expect([await codeOf(page), await textOf(page, '#result')]).toEqual(['5 * 5', '25']);
    await press(page, 'Draft 1');
    expect(await codeOf(page)).toBe('6 * 7');

    const drafts = () => page.getByRole('button', { name: /^Draft/ }).allTextContents();
    await press(page, 'Delete draft');
    expect(await drafts()).toEqual(['Draft 2']);
    await editorOf(page).press('Control+z');
    expect([await codeOf(page), await drafts()]).toEqual(['6 * 7', ['Draft 2', 'Draft 3']]);
  });

  test('a draft that another tab has changed is not written over', async () => {
    const page = await open();
    await editorOf(page).fill("'first'");
    await page.evaluate(() => {
      const [key] = Object.keys(localStorage);
      localStorage[key] = localStorage[key].replace('first', 'theirs');
    });
    await editorOf(page).fill("'mine'");
    await page.reload();
    await settled(page);
    expect(await codeOf(page)).toBe("'mine'");
    await press(page, 'Draft 1');
    expect(await codeOf(page)).toBe("'theirs'");
  });

  test('where storage is barred, it says so and still runs', async () => {
    const bar = () =>
      Object.defineProperty(globalThis, 'localStorage', {
        get() {
          throw new DOMException('Access is denied', 'SecurityError');
        },
      });
    const page = await open({ before: (page) => page.addInitScript(bar) });
    expect(await runCode(page, '6 * 7')).toBe('42');
    expect(await textOf(page, '#code-note')).toMatch('will not store your code');
  });

  test("a link's code runs only when asked, and leaves the visitor's own", async () => {
    const page = await open();
    const shared = "console.log('ran'); '温度 & 50% + #'";
    await runCode(page, shared);
    await press(page, 'Share');
    const link = await page.locator('#link').inputValue();
    await runCode(page, '6 * 7');

    const expectHeld = async () => {
      expect(await textOnceIt(page, '#code-note', 'link')).toMatch('press Run');
      expect(await page.locator('#playground').getAttribute('data-state')).toBe('held');
      expect([await textOf(page, '#log'), await textOf(page, '#result')]).toEqual(['', '']);
    };
    await page.goto(link);
    await expectHeld();
    expect(await codeOf(page)).toBe(shared);
    await editorOf(page).press('Control+End');
    await editorOf(page).press(';');
    await page.getByLabel('Device').selectOption('cpu');
    await expectHeld();
    await page.reload();
    await expectHeld();

    await press(page, 'Run');
    await settled(page);
    expect([await textOf(page, '#log'), await textOf(page, '#result')]).toEqual([
      'ran\n',
      '温度 & 50% + #',
    ]);
    await press(page, 'Draft 1');
    expect(await codeOf(page)).toBe('6 * 7');
  });

  test('functions, methods and members of namespaces complete, with their doc comments', async () => {
    const page = await open();
    for (const [typed, completed, comment] of [
      ['linsp', 'linspace', 'evenly spaced values'],
      ['ones(2).matm', 'ones(2).matmul', 'The matrix product'],
      ['linalg.chol', 'linalg.cholesky', 'lower triangular'],
    ]) {
      await editorOf(page).fill('');
      await editorOf(page).pressSequentially(typed);
      await textOnceIt(page, '.cm-completionInfo', comment);
      await page
        .locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) [aria-selected]')
        .click();
      expect(await codeOf(page)).toBe(completed);
    }
  });

  test('the simulation draws frame after frame until it is stopped, or one fails', async () => {
    const page = await open();
    await press(page, 'Coral');
    const picture = () => page.getByLabel('Animation').evaluate((canvas) => canvas.toDataURL());
    await textOnceIt(page, '#time', 'a second');
    const first = await picture();
    await page.waitForFunction(
      (old) => document.querySelector('#result canvas').toDataURL() !== old,
      first,
    );
    await press(page, 'Stop');
    expect([await textOf(page, '#run'), await textOf(page, '#code-error')]).toEqual(['Run', '']);

    await startCode(
      page,
      "animate(zeros([1, 1]), (x) => {\n  if (x.item() === 3) throw new Error('third');\n  return x.add(1);\n})",
    );
    expect(await textOnceIt(page, '#code-error', 'third')).toBe('Error on line 2third');
  });

  test('the GPU runs code that asks for it', async () => {
    const page = await open({ query: '?software-gpu' });
    await page.getByLabel('Device').selectOption('gpu');
    expect(await runCode(page, "tensor([1, 2, 3], { dtype: 'f32' }).mul(2).sum()")).toMatch(/]12$/);
    expect(await textOf(page, '#place')).toBe('GPU');
    expect(await textOf(page, '#plan')).toMatch(/GPU.* ms with transfers/);
  });
}
