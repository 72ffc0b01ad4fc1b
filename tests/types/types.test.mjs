// Compiles the programs in this folder against the built declarations.
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startEngine } from '../api/support/engine.mjs';
import { writeProgram } from './inferred-dtypes.mjs';

const ts = createRequire(import.meta.url)('typescript');
const folder = fileURLToPath(new URL('.', import.meta.url));
await startEngine();

function describeFault({ file, start, messageText }) {
  const line = file?.text.split('\n')[file.getLineAndCharacterOfPosition(start).line];
  return `${line}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
}

test('the programs and the declarations compile, and inferred dtypes are those of the engine', () => {
  const { config } = ts.readConfigFile(join(folder, 'tsconfig.json'), ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, folder);
  const generated = join(folder, 'inferred.ts');
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === generated ? writeProgram() : ts.sys.readFile(name));
  const program = ts.createProgram(
    [...fileNames, generated],
    { ...options, skipDefaultLibCheck: true },
    host,
  );
  expect(fileNames.length).toBeGreaterThan(3);
  expect(ts.getPreEmitDiagnostics(program).map(describeFault)).toEqual([]);
});

test('no declaration uses any', () => {
  const dist = join(folder, '../../dist');
  const files = readdirSync(dist, { recursive: true }).filter((name) => name.endsWith('.d.ts'));
  const hasAny = (node) => node.kind === ts.SyntaxKind.AnyKeyword || ts.forEachChild(node, hasAny);
  const parse = (name) =>
    ts.createSourceFile(name, readFileSync(join(dist, name), 'utf8'), ts.ScriptTarget.Latest);
  expect(files).toContain('index.d.ts');
  expect(files.filter((name) => hasAny(parse(name)))).toEqual([]);
});
