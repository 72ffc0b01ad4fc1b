// The search by meaning, the race and the auction.
import { holdAuction, press, refuse, stall, textOf } from './actions.mjs';
import { textOnceIt } from './pages.mjs';

export const MODEL = 'Xenova/all-MiniLM-L6-v2';

async function matchesOf(page) {
  await page.locator('#matches[aria-busy=false]').waitFor({ state: 'attached' });
  return page.locator('#matches li > :first-child').allTextContents();
}

export function testPanels({ open, excuse }) {
  test('MiniLM is fetched on request, with progress and a retry, and finds sentences by meaning', async () => {
    const page = await open();
    const panel = page.locator('#meaning');
    expect(await panel.getAttribute('data-model')).toBe(
      `https://huggingface.co/${MODEL}/resolve/main/`,
    );
    const notes = await panel.evaluateHandle((section) => {
      section.dataset.model = 'model/';
      const [note, seen] = [section.querySelector('#model-note'), []];
      new MutationObserver(() => seen.push(note.textContent)).observe(note, { childList: true });
      return seen;
    });

    const restore = await refuse(page, '**/tokenizer.json');
    excuse(/503/);
    await press(page, 'Fetch the model');
    expect(await textOnceIt(page, '#model-note', 'could not')).toBe(
      'The model could not be loaded: the server answered 503.',
    );
    await restore();
    const release = await stall(page, '**/tokenizer.json');
    await press(page, 'Fetch the model');
    await press(page, 'Stop');
    await textOnceIt(page, '#model-note', 'Stopped');
    release();

    await press(page, 'Fetch the model');
    expect((await matchesOf(page))[0]).toMatch('Knead the dough');
    expect(await notes.jsonValue()).toContainEqual(expect.stringMatching(/^Loading: \d\d%$/));
    const sentences = [
      'Shares fell sharply.',
      '<b>My puppy</b> chews shoes.',
      'tea '.repeat(600).trim(),
    ];
    await page.locator('#sentences').fill(`\n${sentences.join('\n\n')}`);
    await page.locator('#query').fill('a naughty dog');
    const matches = await matchesOf(page);
    expect([matches.length, matches[0]]).toEqual([3, sentences[1]]);

    await page.locator('#query').fill(' ');
    expect([await matchesOf(page), await textOf(page, '#matches-note')]).toEqual([
      [],
      'Type something to search for.',
    ]);
    await page.locator('#sentences').fill([...Array(201).keys()].join('\n'));
    await textOnceIt(page, '#matches-note', 'There are 201 sentences, and this panel takes 200.');
  });

  test('the race can be stopped, and times every runner, the GPU among them', async () => {
    const page = await open({ query: '?software-gpu' });
    await page.locator('#start-race').evaluate((button) => [button.click(), button.click()]);
    await textOnceIt(page, '#race-note', 'Stopped');
    await press(page, 'Start the race');
    expect(await textOnceIt(page, '#race-note', /^(?!Racing)./)).toBe('Finished.');
    expect(await page.locator('.outcome').allTextContents()).toEqual(
      Array(8).fill(expect.stringMatching(/^[\d.]+ m?s [\d.]+×$|only one thread/)),
    );
  });

  test('three workers agree on the winner, from bytes that hold no bid and never repeat', async () => {
    const page = await open();
    const seen = () => page.locator('.messages').allTextContents();
    const bids = [0x12345678, 0x2abcdef0, 0x2abcdef1];
    expect(await holdAuction(page, bids)).toEqual(Array(3).fill('C wins'));
    const first = await seen();
    expect(first.join()).not.toMatch(/78563412|f[01]debc2a/);
    await holdAuction(page, bids);
    for (const [at, log] of (await seen()).entries())
      expect([log.length, log === first[at]]).toEqual([first[at].length, false]);
    expect(await holdAuction(page, [0, 1e9, 1e9])).toEqual(Array(3).fill('B wins'));

    const shown = () => page.locator('.learnt, .messages').allTextContents();
    const bid = page.locator('.bidder input').nth(1);
    await bid.fill('');
    await bid.press('Enter');
    expect(await shown()).toEqual(['', '–', '', '–', '', '–']);
    await bid.fill('5');
    await bid.press('Enter');
    expect(await textOnceIt(page, '.learnt', 'wins')).toBe('C wins');
  });
}
