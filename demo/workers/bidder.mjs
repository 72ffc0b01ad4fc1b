// One of the auction's three parties. This worker is given its own bid, and no other.
import { tensor } from 'lazuli';
import { computation, concat, host, portTransport, replicated } from 'lazuli/secure';
import { answer } from './answer.mjs';
import { startEngine } from './downloads.mjs';

function auctionAmong(names) {
  const bidders = names.map((name) => host(name));
  const shared = replicated(bidders);
  const bids = concat(bidders.map((bidder) => shared.share(bidder.input('bid', [1], 'ring64'))));
  const winner = bids.argmax(0);
  return computation(
    Object.fromEntries(names.map((name, at) => [name, winner.reveal(bidders[at])])),
  );
}

answer({
  async bid({ names, name, amount, ports }, report) {
    await startEngine({ threads: 1 });
    const link = portTransport(ports);
    // Everything that reaches this party passes through here, and is shown on the page.
    const transport = {
      send: (to, bytes) => link.send(to, bytes),
      close: () => link.close(),
      async receive(from) {
        const bytes = await link.receive(from);
        report({ from, bytes: bytes.slice() });
        return bytes;
      },
    };
    const inputs = { bid: tensor([amount], { dtype: 'u64' }) };
    const outputs = await auctionAmong(names).run({ as: name, inputs, transport });
    transport.close();
    return names[Number(outputs[name].item())];
  },
});
