// Proves from a lowered graph that what a party receives is uniform, whatever the secrets are.
//
// A message is padded by a mask if the mask is added to it exactly once, at its full shape. If the
// receiver lacks that mask and it is beneath none of the receiver's other messages, the message is
// independent of them all and can be set aside. A proof sets aside every message in turn.
const PADDING = new Set(['add', 'sub', 'xor', 'message']);

export function parseGraph(text) {
  const lines = text.split('\n').filter((line) => line.startsWith('%'));
  return lines.map((line, position) => {
    const [, type, name, rest] = /^%\d+ = (\S+) (\S+)(.*)$/.exec(line);
    const [details, party] = rest.split(/ at "(.*)" in round \d+$/);
    return {
      position,
      type,
      name,
      party,
      inputs: [...details.matchAll(/%(\d+)/g)].map((match) => Number(match[1])),
      labels: [...details.matchAll(/"(.*?)"/g)].map((match) => match[1]),
    };
  });
}

// Sets of draws are bigints, with a bit for each.
function tracePads(nodes, receiver, removed) {
  const traced = [];
  let nextBit = 1n;
  for (const { name, type, inputs, labels, position } of nodes) {
    let [beneath, pads] = [0n, 0n];
    if (name === 'draw' && position !== removed && !labels.includes(receiver)) {
      beneath = pads = nextBit;
      nextBit <<= 1n;
    }
    for (const input of inputs) {
      const passes = (name === 'mask' || PADDING.has(name)) && nodes[input].type === type;
      pads = (pads & ~traced[input].beneath) | ((passes ? traced[input].pads : 0n) & ~beneath);
      beneath |= traced[input].beneath;
    }
    traced.push({ beneath, pads });
  }
  return traced;
}

/** How many of a party's messages are left without a proof, if the draw at `removed` were zero. */
export function unprovenMessages(nodes, receiver, removed) {
  const traced = tracePads(nodes, receiver, removed);
  const isReceived = (position) =>
    nodes[position].name === 'message' && nodes[position].party === receiver;
  // A reveal adds two messages. The second follows from the first and the revealed value.
  const implied = nodes
    .filter(({ inputs }) => inputs.length === 2 && inputs.every(isReceived))
    .filter(({ inputs }) => (traced[inputs[0]].pads & traced[inputs[1]].pads) !== 0n)
    .map(({ inputs }) => inputs[1]);
  let left = [...nodes.keys()]
    .filter((position) => isReceived(position) && !implied.includes(position))
    .map((position) => traced[position]);
  for (let count = Infinity; left.length < count;) {
    count = left.length;
    let [once, twice] = [0n, 0n];
    for (const { beneath } of left) [once, twice] = [once | beneath, twice | (once & beneath)];
    left = left.filter(({ pads }) => (pads & ~twice) === 0n);
  }
  return left.length;
}
