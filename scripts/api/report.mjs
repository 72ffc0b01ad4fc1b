// API Extractor's report of every public declaration, whose diff shows a break.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { root } from '../commands.mjs';
import { COMPILER_OPTIONS, ENTRY_POINTS } from './entry-points.mjs';

const FOLDER = join(root, 'build/api');

export function apiReport() {
  // It takes one entry point, and three reports would each repeat the classes that they share.
  const entry = join(FOLDER, 'index.d.ts');
  const lines = ENTRY_POINTS.map(({ name, types }) => {
    const path = relative(FOLDER, types)
      .replaceAll(sep, '/')
      .replace(/d\.ts$/, 'js');
    return `import * as ${basename(name)} from '${path}';\nexport { ${basename(name)} };\n`;
  });
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(entry, lines.join(''));

  const silent = { default: { logLevel: 'none' } };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions: COMPILER_OPTIONS, files: [entry] } },
      apiReport: {
        enabled: true,
        reportFolder: FOLDER,
        reportTempFolder: join(FOLDER, 'new'),
        // Most methods are declared by groups that are not exported.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: 'error' } },
        extractorMessageReporting: silent,
        tsdocMessageReporting: silent,
      },
    },
  });
  const errors = [];
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback(message) {
      message.handled = true;
      if (message.logLevel === 'error') errors.push(message.formatMessageWithLocation(root));
    },
  });
  if (errors.length > 0) throw new Error(errors.join('\n'));
  return readFileSync(join(FOLDER, 'lazuli.api.md'), 'utf8');
}
