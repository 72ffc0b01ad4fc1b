// Writes the README and docs/ as web pages, so that the demo carries its manual wherever it is hosted.
import { copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import MarkdownIt from 'markdown-it';
import anchor from 'markdown-it-anchor';
import { root } from '../scripts/commands.mjs';

const TOP_PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md'];

// As GitHub does, since the pages' links to each other's headings are written for it.
const slugify = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
const markdown = new MarkdownIt({ html: true }).use(anchor, { slugify });

const asPage = (path) => path.replace(/\.md(?=#|$)/, '.html');

/** A link to a page goes to its HTML. One to source code, which is not copied, is left as text. */
function relink(link, path, paths) {
  const href = link.attrGet('href');
  if (/^(\w+:|#)/.test(href)) return;
  const target = posix.join(posix.dirname(path), href.split('#')[0]);
  link.attrs = paths.includes(target) ? [['href', asPage(href)]] : [];
}

function render(text, path, paths) {
  const tokens = markdown.parse(text, {});
  for (const token of tokens.flatMap(({ children }) => children ?? []))
    if (token.type === 'link_open') relink(token, path, paths);
  const title = tokens.find(({ type }) => type === 'inline').content;
  const top = posix.relative(posix.dirname(`/manual/${path}`), '/');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markdown.utils.escapeHtml(title)}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${top}/manual.css">
<nav><a href="${top}/index.html">Demo</a> · <a href="${top}/manual/README.html">Manual</a></nav>
<main>${markdown.renderer.render(tokens, markdown.options, {})}</main>
</html>`;
}

export async function writeManual(folder) {
  const docs = await readdir(join(root, 'docs'), { recursive: true });
  const paths = [...TOP_PAGES, ...docs.filter(posix.extname).map((name) => `docs/${name}`)];
  for (const path of paths) {
    const [from, to] = [join(root, path), join(folder, asPage(path))];
    await mkdir(join(to, '..'), { recursive: true });
    if (path.endsWith('.md'))
      await writeFile(to, render(await readFile(from, 'utf8'), path, paths));
    else await copyFile(from, to);
  }
}
