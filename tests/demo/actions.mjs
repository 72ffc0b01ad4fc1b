// What a visitor does on the demo page, and what the tests read from it.
import { textOnceIt } from './pages.mjs';

export const PHONE = { width: 390, height: 740 };

export const textOf = (page, selector) => page.locator(selector).textContent();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const editorOf = (page) => page.getByLabel('Code', { exact: true });
export const codeOf = async (page) => (await page.locator('.cm-line').allTextContents()).join('\n');
export const settled = (page) =>
  page.locator('#playground[data-state]:not([data-state=running])').waitFor();
export const pageWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth);

export async function startCode(page, code) {
  await editorOf(page).fill(code);
  await editorOf(page).press('Control+Enter');
}

/** Gives the text of the result. */
export async function runCode(page, code) {
  await startCode(page, code);
  await settled(page);
  return textOf(page, '#result');
}

/** What the neighbours say, once they have seen the whole drawing. */
export async function vote(page) {
  await page.locator('#neighbours[aria-busy=false]').waitFor({ state: 'attached' });
  return textOf(page, '#vote');
}

export async function holdAuction(page, bids) {
  for (const [at, bid] of bids.entries())
    await page.locator('.bidder input').nth(at).fill(String(bid));
  await press(page, 'Run the auction');
  expect(await textOnceIt(page, '#auction-note', /^(?!Bidding)./)).toMatch('again');
  return page.locator('.learnt').allTextContents();
}

/** Holds up the requests that match `pattern`, until the function that this gives is called. */
export async function stall(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.context().route(pattern, (route) => released.then(() => route.continue()));
  return release;
}

/** Answers the requests that match `pattern` with a 503, until the function that this gives is called. */
export async function refuse(page, pattern) {
  await page.context().route(pattern, (route) => route.fulfill({ status: 503 }));
  return () => page.context().unroute(pattern);
}
