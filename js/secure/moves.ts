// The only ways in which a value enters a placement: as an input, a constant, by sharing or by
// revealing.
import { fromBytes, slot } from '../creation.js';
import { scope } from '../scope.js';
import type { Runnable, Value } from '../values/classes.js';
import { checkRange, decode, encode, roundTo } from './encoding.js';
import { checkMirroredAt, Held, type InputDeclaration, type Lineage } from './held.js';
import { protocol } from './native.js';
import type { Placement } from './placements.js';
import { isFixed, plainDTypeOf, sharedTypeOf, type SecureType, type SharedType } from './types.js';

export function declareInput(host: Placement, input: InputDeclaration): Held {
  const { owner, name, type, shape } = input;
  const like = slot(shape, plainDTypeOf(type));
  let [x] = protocol('input', 'input', [[like]], { details: [owner, name] });
  if (isFixed(type)) x = checkRange('input', type, roundTo(type, x), `input '${name}'`, owner);
  return new Held(host, type, [x], { parents: [], meeting: [owner], input });
}

/**
 * Constants are computed at once, and so are hashed as data. Two builds may round a function
 * differently, and parties that used different constants would get noise.
 */
export function mirror(operation: string, placement: Placement, type: SecureType, x: Value): Held {
  const rounded = isFixed(type) ? checkRange(operation, type, roundTo(type, x), 'the constant') : x;
  // The copy leaves behind whatever else was in the tensor's storage.
  const bytes = scope(() => (rounded as Runnable).bytes());
  const copy = fromBytes(bytes, rounded.dtype, rounded.shape as number[]);
  return new Held(placement, type, [copy], { parents: [] });
}

/** A public ring element as shares. */
export const knownShares = (operation: string, placement: Placement, x: Value): Value[] =>
  protocol(operation, 'known', [[x]]).slice(0, placement.kind === 'additive' ? 2 : 6);

/** Ring elements that add up to a value, each with the host that has it. */
function termsOf(operation: string, x: Held, type: SharedType): [string, Value][] {
  const { parts } = x;
  const [first, second] = x.placement.names;
  if (x.placement.kind === 'host') {
    const what = `what '${first}' shares`;
    const checked = isFixed(type) ? checkRange(operation, type, parts[0], what, first) : parts[0];
    return [[first, encode(type, checked)]];
  }
  const isPair = x.placement.kind === 'additive';
  return [
    [first, isPair ? parts[0] : protocol(operation, 'add', [[parts[0]], [parts[1]]])[0]],
    [second, parts[isPair ? 1 : 3]],
  ];
}

export function share(operation: string, placement: Placement, x: Held): Held {
  if (x.placement.equals(placement)) return x;
  const type = sharedTypeOf(operation, x.type);
  const parties = placement.names;
  const parents: Lineage[] = [x.lineage, { parents: [], meeting: parties }];
  if (x.placement.kind === 'mirrored') {
    checkMirroredAt(operation, x, placement);
    const shares = knownShares(operation, placement, encode(type, x.parts[0]));
    return new Held(placement, type, shares, { parents });
  }
  const name = placement.kind === 'additive' ? 'sharePair' : 'share';
  const shares = termsOf(operation, x, type)
    .map(([owner, term]) => {
      parents.push({ parents: [], meeting: [owner, ...parties] });
      return protocol(operation, name, [[term]], { parties, details: [owner] });
    })
    .reduce((a, b) => protocol(operation, 'add', [a, b]));
  return new Held(placement, type, shares, { parents });
}

export function reveal(x: Held, receiver: Placement): Held {
  const { kind, names: parties } = x.placement;
  const [to] = receiver.names;
  if (x.placement.equals(receiver)) return x;
  if (kind === 'mirrored')
    return new Held(receiver, x.type, x.parts, { parents: [x.lineage], meeting: [to] });
  const lineage = { parents: [x.lineage], meeting: [to, ...parties], revealedTo: to };
  if (kind === 'host') {
    const moved = protocol('reveal', 'send', [x.parts], { details: [parties[0], to] });
    return new Held(receiver, x.type, moved, lineage);
  }
  const name = kind === 'additive' ? 'revealPair' : 'reveal';
  const [opened] = protocol('reveal', name, [x.parts], { parties, details: [to] });
  return new Held(receiver, x.type, [decode(x.type as SharedType, opened)], lineage);
}
