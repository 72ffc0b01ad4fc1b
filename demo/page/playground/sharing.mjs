// Links that carry the code. It goes after the #, which browsers send to no server.
import { byId } from '../dom.mjs';

/** The code in the page's address, if any. It leaves the address, so that a reload keeps later edits. */
export function takeSharedCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code === null) return undefined;
  history.replaceState(null, '', location.pathname + location.search);
  return code;
}

export async function share(code) {
  const link = new URL(`#${new URLSearchParams({ code })}`, location).href;
  byId('sharing').hidden = false;
  byId('link').value = link;
  byId('link').select();
  try {
    await navigator.clipboard.writeText(link);
    byId('link-note').textContent = 'Copied. The link holds the code, and none of your files.';
  } catch {
    byId('link-note').textContent = 'Copy this link. It holds the code, and none of your files.';
  }
}

export const hideLink = () => (byId('sharing').hidden = true);
