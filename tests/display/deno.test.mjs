// Runs the example notebook's cells under Deno, and displays their values as its Jupyter kernel does.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { findDeno } from '../../scripts/runtimes.mjs';
import { outputOf, ROOT, temporaryFolder } from '../package/programs.mjs';

const deno = findDeno();
const skips = !deno && !process.env.CI;
if (skips) process.stderr.write('Skipping the Deno notebook: install micromamba to fetch Deno\n');

const project = temporaryFolder();
const cells = JSON.parse(readFileSync(join(ROOT, 'examples/notebooks/deno.ipynb'), 'utf8'))
  .cells.filter((cell) => cell.cell_type === 'code')
  .map((cell) => showingLastValue(cell.source.join('')));

function showingLastValue(code) {
  const last = ts.createSourceFile('cell.ts', code, ts.ScriptTarget.Latest, true).statements.at(-1);
  return `${code.slice(0, last.getStart())} show(${last.expression.getText()});`;
}

/** What each cell displayed, then whatever `more` shows. */
function runCells(more = '') {
  const program = `
    const shown = [];
    const show = (value) => void shown.push(value?.[Symbol.for('Jupyter.display')]?.() ?? value);
    ${cells.join('\n')}
    ${more}
    console.log(JSON.stringify(shown));`;
  writeFileSync(join(project, 'cells.mjs'), program);
  const flags = [
    '--allow-all',
    '--cached-only',
    '--node-modules-dir=manual',
    '--v8-flags=--expose-gc',
  ];
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(project, 'cache') };
  return JSON.parse(outputOf(deno, ['run', ...flags, 'cells.mjs'], { cwd: project, env }));
}

(skips ? describe.skip : describe)('the Deno notebook', () => {
  beforeAll(() => {
    for (const name of ['package.json', 'dist'])
      cpSync(join(ROOT, name), join(project, 'node_modules/lazuli', name), { recursive: true });
    writeFileSync(join(project, 'package.json'), '{ "dependencies": { "lazuli": "*" } }');
  });

  test('shows a table, a plan and a heat map', () => {
    const [, table, plan, heatMap, memory] = runCells();
    expect(table['text/html']).toMatch('<td>20</td><td>25</td></tr></tbody>');
    expect(table['text/plain']).toMatch('[ 5, 10, 15, 20, 25]]');
    expect(plan['text/html']).toMatch(/<svg.*fused.*sin/);
    expect(heatMap['text/html']).toMatch(/Tensor f32\[1000, 1000\].*Heat map/);
    expect(memory).toBe('4.0 MB of tensors');
  });

  test('running a cell 50 times does not grow memory', () => {
    const [before, after] = runCells(`
      const before = stats().liveBytes;
      const runCell = () => { ${cells.at(-2)} };
      for (let run = 0; run < 50; run++) runCell();
      shown.length = 0;
      // Finalizers run some time after a collection.
      for (let wait = 0; wait < 200 && stats().liveBytes > before; wait++) {
        gc();
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      show([before, stats().liveBytes]);`).at(-1);
    expect(after).toBeLessThanOrEqual(before);
  });
});
