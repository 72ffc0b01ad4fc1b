// Writes what is generated from dist/: the API's report and reference, and the download's size.
// With --check it writes nothing, and fails if any of them is out of date.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiReference } from './api/reference.mjs';
import { apiReport } from './api/report.mjs';
import { root, stop } from './commands.mjs';
import { largestDownload } from './download.mjs';

const FIGURE = /(?<=downloads \*\*)\d+(?= kB\*\*)/;
// So that a small change, or another toolchain, need not touch the docs.
const FIGURE_SLACK = 0.02;

const checks = process.argv.includes('--check');
const problems = [];
const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '');

function update(path, text) {
  if (text === read(path)) return;
  if (checks) problems.push(`${path} is out of date: run "npm run docs", and review the diff`);
  else writeFileSync(join(root, path), text);
}

const { text, undocumented } = apiReference();
update('docs/reference.md', text);
for (const name of undocumented) problems.push(`${name} needs a doc comment that is a sentence`);

update('tests/package/lazuli.api.md', apiReport());

const installing = read('docs/installing.md');
const kilobytes = Math.ceil(largestDownload().bytes / 1000);
const stated = FIGURE.exec(installing) ?? stop('docs/installing.md no longer gives the download');
if (!checks || Math.abs(stated[0] / kilobytes - 1) > FIGURE_SLACK)
  update('docs/installing.md', installing.replace(FIGURE, kilobytes));

if (problems.length > 0) stop(problems.join('\n'));
