// A page joins a run of three Node parties, as the owner of an input and the receiver of an output.
import { tensor } from 'lazuli';
import * as secure from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { describeInBrowser } from '../browser/harness.mjs';
import { certified, closeAll, openAll, urlOf } from './support/network.mjs';
import { scoring } from './support/scoring.mjs';

const parties = { a: await certified(), b: await certified(), c: await certified() };
const pins = Object.values(parties).map(({ fingerprint }) => fingerprint);

beforeAll(() => startEngine());
afterEach(closeAll);

async function joinFrom(page, changePeers = (peers) => peers, timeout = undefined) {
  const fingerprint = await page.evaluate(async () => {
    const { createIdentity, fingerprint } = await import('lazuli/secure');
    await (await import('lazuli')).init();
    return fingerprint((globalThis.identity = await createIdentity()));
  });
  const transports = await openAll(parties, { others: { visitor: { fingerprint } } });
  const peers = Object.fromEntries(
    Object.entries(transports).map(([name, transport]) => [
      name,
      { url: urlOf(transport), fingerprint: parties[name].fingerprint },
    ]),
  );
  const visit = page.evaluate(
    async (options) => {
      const [{ tensor }, secure] = [await import('lazuli'), await import('lazuli/secure')];
      const { scoring } = await import('/tests/secure/support/scoring.mjs');
      const as = 'visitor';
      const transport = await secure.socketTransport({
        as,
        identity: globalThis.identity,
        ...options,
      });
      const inputs = { x: tensor([[1, 2], [3, -4]]) }; // prettier-ignore
      return scoring(secure)
        .run({ as, inputs, transport })
        .then(
          ({ risky }) => risky.toArray(),
          ({ code, message }) => ({ code, message }),
        )
        .finally(() => transport.close());
    },
    { peers: changePeers(peers), timeout },
  );
  const program = scoring(secure);
  const runs = Object.entries(transports).map(([as, transport]) =>
    program
      .run({ as, inputs: as === 'b' ? { w: tensor([0.25, 0.5]) } : {}, transport })
      .catch((error) => error.code),
  );
  // A party that the page refused would otherwise wait for it to dial again.
  if ((await visit).code) closeAll();
  const outcome = await visit;
  // Members that it has not reached would wait for it to come again.
  if (outcome.code) closeAll();
  return [outcome, ...(await Promise.all(runs))];
}

/** In a page. So a short timeout passes only after one of three first attempts has failed. */
function stopClockUntilRedial() {
  const { setInterval, WebSocket } = globalThis;
  let dials = 0;
  globalThis.setInterval = (tick, every) => setInterval(() => dials > 3 && tick(), every);
  globalThis.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      dials++;
    }
  };
}

describeInBrowser(
  'a browser',
  (openPage) => {
    test('joins by signing a challenge', async () => {
      const page = await openPage({ isolated: false });
      expect(await joinFrom(page)).toEqual([[true, false], {}, {}, {}]);
    });

    test('refuses a party whose certificate it trusts, but whose key is not the pinned one', async () => {
      const page = await openPage({ isolated: false });
      await page.evaluate(stopClockUntilRedial);
      const mispin = (peers) => ({ ...peers, a: { ...peers.a, fingerprint: pins[1] } });
      const [error, ...others] = await joinFrom(page, mispin, 50);
      expect(error.code).toBe('Timeout');
      expect(error.message).toMatch(/identity shown for 'a' .* not the pinned/);
      for (const code of others) expect(['Timeout', 'TransportFailed']).toContain(code);
    });
  },
  // In place of an authority, this makes the browser trust these three certificates.
  { flags: [`--ignore-certificate-errors-spki-list=${pins}`] },
);
