// A sealed-bid auction with no auctioneer, among three workers joined by message channels.
import { byId, element, plural, span, startOrStop } from './dom.mjs';
import { Remote, wasCancelled } from './remote.mjs';

const FIRST_BIDS = { A: 4200, B: 5150, C: 3900 };
const NAMES = Object.keys(FIRST_BIDS);
// A message's number and size, which are public.
const HEADER_BYTES = 12;

const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');

class Bidder {
  remote = new Remote(() => new Worker(new URL('../workers/bidder.mjs', import.meta.url)));

  constructor(name) {
    this.name = name;
    this.card = byId('bidder').content.firstElementChild.cloneNode(true);
    for (const place of this.card.querySelectorAll('.name')) place.textContent = name;
    this.input = this.card.querySelector('input');
    this.input.value = FIRST_BIDS[name];
  }

  show(part, text) {
    this.card.querySelector(part).textContent = text;
  }

  clear() {
    this.show('.messages', '');
    this.show('.traffic', 'nothing yet');
    this.show('.learnt', '–');
  }

  async bid(ports) {
    const log = this.card.querySelector('.messages');
    this.show('.learnt', '…');
    let total = 0;
    const onProgress = ({ from, bytes }) => {
      log.append(
        element(
          'li',
          {},
          span('faint', `from ${from} `),
          toHex(bytes.slice(HEADER_BYTES)) || span('faint', '(empty)'),
        ),
      );
      log.scrollTop = log.scrollHeight;
      total += bytes.length;
      this.show('.traffic', `${plural(log.children.length, 'message')}, ${plural(total, 'byte')}`);
    };
    const argument = { names: NAMES, name: this.name, amount: this.input.valueAsNumber, ports };
    const winner = await this.remote.call('bid', argument, {
      onProgress,
      transfer: Object.values(ports),
    });
    this.show('.learnt', `${winner} wins`);
  }
}

/** For each party, its port to each of the others. */
function connect() {
  const ports = Object.fromEntries(NAMES.map((name) => [name, {}]));
  NAMES.forEach((name, at) => {
    const next = NAMES[(at + 1) % NAMES.length];
    ({ port1: ports[name][next], port2: ports[next][name] } = new MessageChannel());
  });
  return ports;
}

export function setUpAuction() {
  const bidders = NAMES.map((name) => new Bidder(name));
  byId('bidders').append(...bidders.map(({ card }) => card));
  const note = byId('auction-note');
  const stop = () => bidders.forEach(({ remote }) => remote.stop());
  const clear = () => {
    note.textContent = '';
    for (const bidder of bidders) bidder.clear();
  };
  const button = byId('start-auction');
  let isBidding = false;
  startOrStop(button, async (signal) => {
    if (!bidders.every(({ input }) => input.reportValidity())) return;
    signal.onabort = stop;
    clear();
    note.textContent = 'Bidding…';
    isBidding = true;
    const ports = connect();
    try {
      await Promise.all(bidders.map((bidder) => bidder.bid(ports[bidder.name])));
      note.textContent = 'Run it again: the bytes change.';
    } catch (error) {
      stop();
      clear();
      note.textContent = wasCancelled(error) ? 'Stopped.' : error.message;
    }
    isBidding = false;
  });
  // What is on show, or on its way, is about the old bids.
  byId('bidders').addEventListener('input', () => (isBidding ? stop() : clear()));
  byId('bidders').addEventListener('keydown', ({ key, target }) => {
    if (key === 'Enter' && target.matches('input') && !isBidding) button.click();
  });
}
