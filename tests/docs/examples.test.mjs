// Runs every ```js block of the README and the docs as a whole program.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, temporaryFolder } from '../package/programs.mjs';
import { blocksOf, withChecks } from './blocks.mjs';

const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md') && existsSync(join(ROOT, page)));
const blocks = pages.flatMap((page) =>
  blocksOf(readFileSync(join(ROOT, page), 'utf8')).map(({ line, code }) => [
    `${page}:${line}`,
    code,
  ]),
);

// Examples may write files, so they run in a project of their own.
const project = temporaryFolder();
beforeAll(() => {
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules', 'lazuli'), 'junction');
  const tokenizers = 'node_modules/@huggingface';
  symlinkSync(join(ROOT, tokenizers), join(project, tokenizers), 'junction');
});

function runBlock(code) {
  writeFileSync(join(project, 'example.mjs'), withChecks(code));
  return run(process.execPath, ['example.mjs'], { cwd: project });
}

test.each(blocks)('%s', (_, code) => {
  const { status, stderr } = runBlock(code);
  expect(status === 0 ? '' : `status ${status}\n${stderr}`).toBe('');
});

test.each([
  ['[1, 2]; // => [1, 3]', /AssertionError/],
  ['const x = Math\n  .abs(-1); // => 2', /AssertionError/],
  ['console.log(1);\n// => 2', /AssertionError/],
  ['1; // throws InvalidArgument', /Missing expected/],
  ['null.x; // throws InvalidArgument', /AssertionError/],
])('a false claim fails: %j', (code, message) => {
  expect(runBlock(code).stderr).toMatch(message);
});

test('a claim that follows no statement is refused', () => {
  expect(() => withChecks('f(1, // => 1\n2);')).toThrow(/follows no/);
});
