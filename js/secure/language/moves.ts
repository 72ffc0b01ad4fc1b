// The only ways in which a value enters a placement: as an input, a constant, by sharing or by
// revealing.
import { fromBytes, slot, zeros } from '../../ops/creation.js';
import { scope } from '../../values/scope.js';
import type { Runnable, Value } from '../../values/classes.js';
import {
  boundsAround,
  boundsOfDeclared,
  rangeOfBounds,
  UNBOUNDED,
  type Bounds,
  type DeclaredRange,
} from './bounds.js';
import { checkRange, decode, encode, roundTo } from './encoding.js';
import { checkMirroredAt, Held, stepAfter, type InputDeclaration, type Parts } from './held.js';
import { checkAt, knownShares, linkAt, protocol } from './native.js';
import type { Placement } from './placements.js';
import { contains, powerOfTwo, rangeOfType } from './ranges.js';
import { inSignedOrder, signedFloats } from './signed.js';
import {
  isFixed,
  isRing,
  plainDTypeOf,
  ringBitsOf,
  sharedTypeOf,
  type SecureType,
  type SharedType,
} from './types.js';

/** As `checkRange` does for fixed point. */
function checkWithin(
  operation: string,
  [host, type, x]: [string, SecureType, Value],
  [low, high]: NonNullable<DeclaredRange>,
  what: string,
): Value {
  const shifted = (end: number | bigint) =>
    isRing(type) ? BigInt(end) + powerOfTwo(ringBitsOf(type) - 1) : end;
  const ordered = isRing(type) ? inSignedOrder(x) : x.dtype.startsWith('f') ? x.cast('f64') : x;
  const fits = ordered.greaterEqual(shifted(low)).and(ordered.lessEqual(shifted(high)));
  const fault = `${what} has a value that is NaN or outside its range, [${low}, ${high}]`;
  return checkAt(operation, host, x, fits.all(), fault);
}

export function declareInput(host: Placement, input: InputDeclaration, range: DeclaredRange): Held {
  const { owner, name, type, shape } = input;
  const like = slot(shape, plainDTypeOf(type));
  const [what, bounds] = [`input '${name}'`, boundsOfDeclared(type, range)];
  let [x] = protocol('input', 'input', [[like]], { details: [owner, name] });
  if (isFixed(type)) x = checkRange('input', type, roundTo(type, x), what, owner, bounds);
  else if (range) x = checkWithin('input', [owner, type, x], range, what);
  return new Held(host, type, [x], stepAfter([], { meeting: [owner], input }), { bounds });
}

function boundsOfData(type: SecureType, x: Value): Bounds {
  if (x.size === 0) return [0, 0];
  if (x.dtype === 'u128' && !isRing(type)) return UNBOUNDED;
  const numbers = (isRing(type) ? signedFloats(x) : x.cast('f64')) as Runnable<'f64'>;
  return boundsAround(numbers.min().item(), numbers.max().item());
}

const roundConstant = (operation: string, type: SecureType, x: Value): Value =>
  isFixed(type) ? checkRange(operation, type, roundTo(type, x), 'the constant') : x;

/** A constant that every build computes alike. It is computed at once, and so is hashed as data. */
export function mirror(operation: string, placement: Placement, type: SecureType, x: Value): Held {
  const rounded = roundConstant(operation, type, x);
  // The copy leaves behind whatever else was in the tensor's storage.
  const bytes = scope(() => (rounded as Runnable).bytes());
  const copy = fromBytes(bytes, rounded.dtype, rounded.shape as number[]);
  return new Held(placement, type, [copy], stepAfter([]), { bounds: boundsOfData(type, copy) });
}

/**
 * A constant that two builds may round differently. It stays a graph, which is the same for both, and
 * only one member's result goes into shares, since a mix would be noise.
 */
export function mirrorRecipe(
  operation: string,
  placement: Placement,
  [type, x]: [SecureType, Value],
  bounds: Bounds,
): Held {
  const parts = [roundConstant(operation, type, x)];
  return new Held(placement, type, parts, stepAfter([]), { bounds, variesByBuild: true });
}

/** Shares the ring elements that add up to a value, each from the host that has it. */
function shareTerms(operation: string, placement: Placement, terms: [string, Value][]) {
  const parties = placement.names;
  const name = placement.kind === 'additive' ? 'sharePair' : 'share';
  return {
    meetings: terms.map(([owner]) => stepAfter([], { meeting: [owner, ...parties] })),
    parts: terms
      .map(([owner, term]) => protocol(operation, name, [[term]], { parties, details: [owner] }))
      .reduce((a, b) => protocol(operation, 'add', [a, b])),
  };
}

/** New shares of a shared value, which may be at the same placement. */
export function reshare(operation: string, placement: Placement, x: Held): Held {
  const [first, second] = x.placement.names;
  const isPair = x.placement.kind === 'additive';
  const { meetings, parts } = shareTerms(operation, placement, [
    [first, isPair ? x.parts[0] : protocol(operation, 'add', [[x.parts[0]], [x.parts[1]]])[0]],
    [second, x.parts[isPair ? 1 : 3]],
  ]);
  const lineage = stepAfter([x.lineage, ...meetings]);
  return new Held(placement, x.type, parts, lineage, { range: x.range });
}

export function share(operation: string, placement: Placement, x: Held): Held {
  if (x.placement.equals(placement)) return x;
  if (x.isShared) return reshare(operation, placement, x);
  const type = sharedTypeOf(operation, x.type);
  const range = rangeOfBounds(type, x.bounds);
  const isConstant = x.placement.kind === 'mirrored';
  let [plain] = x.parts;
  if (isConstant) checkMirroredAt(operation, x, placement);
  if (isConstant && !x.variesByBuild) {
    const parts = knownShares(operation, placement, encode(type, plain));
    const lineage = stepAfter([x.lineage], { meeting: placement.names });
    return new Held(placement, type, parts, lineage, { range });
  }

  const [owner] = (isConstant ? placement : x.placement).names;
  const what = `what '${owner}' shares`;
  if (isConstant) plain = linkAt(operation, owner, plain);
  if (isFixed(type)) plain = checkRange(operation, type, plain, what, owner, x.bounds);
  else if (isRing(type) && !contains(range, rangeOfType(type)))
    plain = checkWithin(operation, [owner, type, plain], [range.low, range.high], what);
  const { meetings, parts } = shareTerms(operation, placement, [[owner, encode(type, plain)]]);
  return new Held(placement, type, parts, stepAfter([x.lineage, ...meetings]), { range });
}

/** The sum of shares, at a host. */
export function open(operation: string, placement: Placement, parts: Parts, to: string): Value {
  const name = placement.kind === 'additive' ? 'revealPair' : 'reveal';
  return protocol(operation, name, [parts], { parties: placement.names, details: [to] })[0];
}

export function reveal(x: Held, receiver: Placement): Held {
  const { placement, type, parts, bounds } = x;
  const [to] = receiver.names;
  if (placement.equals(receiver)) return x;
  if (placement.kind === 'mirrored')
    return new Held(receiver, type, parts, stepAfter([x.lineage], { meeting: [to] }), { bounds });

  const link = x.lineage.isChecked
    ? linkAt('reveal', to, zeros(x.shape, { dtype: parts[0].dtype }))
    : undefined;
  const lineage = stepAfter([x.lineage], {
    meeting: [to, ...placement.names],
    revealedTo: to,
    gate: link && { source: x, to: [to], link },
  });
  const received = x.isShared
    ? decode(type as SharedType, link ?? open('reveal', placement, parts, to))
    : (link ?? protocol('reveal', 'send', [parts], { details: [placement.names[0], to] })[0]);
  return new Held(receiver, type, [received], lineage, { bounds });
}
