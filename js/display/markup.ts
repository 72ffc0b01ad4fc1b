// What every HTML display shares. Displays bring no style sheet, script or id, and write in the
// page's own text colour, so that they suit any theme and any number can share a page.
import { OpError } from '../base/errors.js';

/** An `HTMLElement`, where TypeScript knows of the DOM. */
export type PageElement = typeof globalThis extends { HTMLElement: { prototype: infer T } }
  ? T
  : never;

export const escapeText = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export const note = (text: string): string => `<div style="opacity:.75">${escapeText(text)}</div>`;

export const frame = (heading: string, body: string): string =>
  '<div class="lazuli" style="font:12px/1.7 ui-monospace,Menlo,Consolas,monospace;overflow-x:auto">' +
  `<b>${escapeText(heading)}</b>${body}</div>`;

export function elementOf(html: string): PageElement {
  if (typeof document === 'undefined')
    throw new OpError('InvalidArgument', 'toElement: there is no document here; use toHtml()');
  const holder = document.createElement('div');
  holder.innerHTML = html;
  return holder.removeChild(holder.firstChild as HTMLElement);
}

/** The media types that Jupyter takes. */
export const bundleOf = (shown: { toString(): string; toHtml(): string }): object => ({
  'text/plain': shown.toString(),
  'text/html': shown.toHtml(),
});
