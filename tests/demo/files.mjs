// Files that are dropped on the playground.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { init, tensor } from 'lazuli';
import { saveNpy, saveNpz } from 'lazuli/io';
import { modelBytes } from '../onnx/writing.mjs';
import { ROOT, temporaryFolder } from '../package/programs.mjs';
import { codeOf, editorOf, press, runCode, settled, stall, startCode, textOf } from './actions.mjs';
import { textOnceIt } from './pages.mjs';

const fixture = (name) => join(ROOT, 'tests/files', name);

/** `files` has each one's bytes, by its name. */
async function startDrop(page, files) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of entries)
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    },
    Object.entries(files).map(([name, bytes]) => [name, [...bytes]]),
  );
  await editorOf(page).dispatchEvent('drop', { dataTransfer });
}

async function drop(page, files) {
  await startDrop(page, files);
  await settled(page);
}

async function choose(page, paths) {
  await page.locator('#files').setInputFiles(paths);
  await settled(page);
}

const cellsOf = (page) => page.locator('#result td').allTextContents();
const variablesOf = (page) => page.locator('.variable').allTextContents();

export function testFiles({ open }) {
  const folder = temporaryFolder();
  beforeAll(() => init({ threads: 1 }));

  test("a file's values are shown, whatever the editor holds", async () => {
    const page = await open();
    await drop(page, { 'data.npz': await saveNpz({ x: tensor([100, 200, 300]) }) });
    expect([await codeOf(page), await cellsOf(page)]).toEqual(['x', ['100', '200', '300']]);
    expect(await runCode(page, 'x.sum().item()')).toBe('600');

    const failing = 'const [{ x = 1 }] = [{}];\nnope(x)';
    await runCode(page, failing);
    expect(await textOf(page, '#code-note')).toMatch('declares its own x');
    await drop(page, { 'data.npz': await saveNpz({ x: tensor([7, 8]) }) });
    expect([await codeOf(page), await cellsOf(page)]).toEqual([failing, ['7', '8']]);
    expect(await textOf(page, '#result-title')).toBe('x, from data.npz');
    expect(await textOf(page, '#file-note')).toMatch('data.npz has replaced the earlier');
  });

  test('like names stay apart, and stay the same when another file is removed', async () => {
    const page = await open();
    await drop(page, {
      'a.npz': await saveNpz({ arr_0: tensor(1) }),
      'b.npz': await saveNpz({ arr_0: tensor(2), ones: tensor(5), class: tensor(6) }),
      '温度.npy': await saveNpy(tensor(3)),
      '湿度.npy': await saveNpy(tensor(4)),
    });
    const read = (names) => runCode(page, `stack([${names}]).toArray()`);
    expect(await read('arr_0, arr_0_2, 温度, 湿度, ones_2, _class')).toBe('[1, 2, 3, 4, 5, 6]');
    await press(page, 'Remove a.npz');
    expect(await textOnceIt(page, '#code-error', /./)).toMatch('arr_0 is not defined');
    expect(await read('arr_0_2, 温度')).toBe('[2, 3]');
    expect(await variablesOf(page)).toHaveLength(5);
  });

  test('variables outlast a change to their file, and the stopping of an endless loop', async () => {
    const page = await open();
    const path = join(folder, '1 <b>.npy');
    writeFileSync(path, readFileSync(fixture('f4.npy')));
    await choose(page, [path, fixture('stored.npz'), fixture('bf16.safetensors')]);
    writeFileSync(path, await saveNpy(tensor([0])));
    await startCode(page, "console.log('looping'); for (;;);");
    await textOnceIt(page, '#log', 'looping');
    await press(page, 'Stop');
    await textOnceIt(page, '#code-error', 'Stopped');
    // Each holds the 24 numbers from -5, 11 apart.
    expect(await runCode(page, '_1__b_.add(layer_0_weight).sum()')).toBe(
      `Tensor f32[]${24 * (248 - 5)}`,
    );
  });

  test('bad files and skipped entries are listed until the next run, and strings are loaded', async () => {
    const page = await open();
    await choose(page, ['truncated.npy', 'expected.json', 'nothing.npz', 'mixed.npz'].map(fixture));
    expect(await textOf(page, '#file-error')).toMatch(
      /^truncated.npy: .*\nexpected.json: .*not an.*\nnothing.npz: it is empty\nmixed.npz: skipped 'config': it holds Python objects.*skipped 3 more\n$/s,
    );
    expect(await variablesOf(page)).toContain('words text[2, 3, 4]');
    expect(await runCode(page, 'words[1][2]')).toBe('["w20", "w21", "w22", "w23"]');
    expect(await textOf(page, '#file-error')).toBe('');
  });

  test('a slow file says that it is loading and can be stopped, and a model shows its ports', async () => {
    const page = await open();
    const inputs = { x: 'f32[batch, 2]' };
    const files = {
      'net.onnx': modelBytes({ inputs, outputs: { y: inputs.x }, nodes: ['y = Neg(x)'] }),
    };
    // The importer's script is fetched with the first model.
    const release = await stall(page, '**/*.js');
    await startDrop(page, files);
    await textOnceIt(page, '#file-note', 'Loading net.onnx');
    await press(page, 'Stop');
    expect(await textOnceIt(page, '#file-error', /./)).toBe('net.onnx: stopped\n');
    release();

    await drop(page, files);
    const shown = await textOf(page, '#result');
    expect(shown).toMatch(/Inputs\s+x: f32\[batch, 2]\s+Outputs\s+y: f32\[batch, 2]/);
    await runCode(page, `net${shown.slice(shown.indexOf('.run('))}`);
    expect(await cellsOf(page)).toEqual(['-1', '-1']);
  });
}
