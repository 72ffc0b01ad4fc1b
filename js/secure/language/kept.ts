// How shared values leave a run as `Shares`, and enter a later one.
import { concat, fromBytes, slot } from '../../ops/creation.js';
import { OpError } from '../../base/errors.js';
import { guardMethods } from '../../base/surplus.js';
import type { Tensor, Value } from '../../values/classes.js';
import { rangeOfBounds, boundsOfDeclared, type DeclaredRange } from './bounds.js';
import { building, Held, refuse, stepAfter, type InputDeclaration, type Lineage } from './held.js';
import { reshare } from './moves.js';
import { checkAt, protocol } from './native.js';
import { Opaque } from './opaque.js';
import type { Placement } from './placements.js';
import { contains, ofSignedBits, rangeOfType, signedBitsIn, upTo, type Range } from './ranges.js';
import { Builder } from './shared/builder.js';
import { elementCountOf, Shares, summaryOf, tagLengthOf, type SharesHeader } from './shares.js';
import { isFixed, shareDTypeOf, type SharedType } from './types.js';

/** A shared value that a computation gives to its members as `Shares`. `keep` makes one. */
export class KeptValue extends Opaque {
  readonly #held: Held;

  /** @internal */
  constructor(held: Held) {
    super();
    this.#held = held;
  }

  /** @internal */
  static heldBy(value: unknown): Held | undefined {
    return value instanceof KeptValue ? value.#held : undefined;
  }

  /** The type, shape and placement. */
  override toString(): string {
    return `KeptValue ${String(this.#held)}`;
  }
}

guardMethods(KeptValue.prototype);

export function headerOf(
  x: Pick<Held, 'placement' | 'type' | 'shape' | 'range'>,
  holder: string,
): SharesHeader {
  return {
    holder,
    kind: x.placement.kind as SharesHeader['kind'],
    members: x.placement.names,
    type: String(x.type),
    shape: x.shape,
    range: [String(x.range.low), String(x.range.high)],
    dtype: shareDTypeOf(x.type as SharedType),
  };
}

/** Shares anew, since those of a member's own input, or of a constant, would show it to a thief. */
export function keep(x: Held): Held {
  const { placement } = x;
  if (!x.isShared)
    refuse('keep', `only a shared value can be kept, but this is at ${String(placement)}`);
  const builder = new Builder('keep', placement, x.type as SharedType);
  const source = building(() => builder.finish(builder.lift(x)));
  const { parts, lineage, range } = reshare('keep', placement, source);
  // Its members are its receivers.
  const gate = lineage.isChecked ? { source: x, to: placement.names } : undefined;
  return new Held(placement, x.type, parts, stepAfter([lineage], { gate }), { range });
}

/** What each member stores: a tag that only this output of this run has, and its shares. */
export function elementsToKeep({ parts, placement }: Held): Value[] {
  const [{ dtype }, parties] = [parts[0], placement.names];
  const each = parts.length / parties.length;
  return protocol('computation', 'draw', [[slot([tagLengthOf(dtype)], dtype)]], { parties }).map(
    (tag, member) => {
      const own = parts.slice(member * each, (member + 1) * each);
      return concat([tag, ...own.map((part) => part.reshape([-1]))]);
    },
  );
}

/** What a shared input takes on trust, which the range that is stored with its shares must bear out. */
function assumedRange(builder: Builder, declared: DeclaredRange, wanted: Range): Range {
  const { type, placement, width, limit } = builder;
  if (placement.kind === 'replicated') return isFixed(type) ? upTo(limit) : rangeOfType(type);
  if (declared || !isFixed(type)) return wanted;
  // Half the spare bits are for the sum that was kept, and half for what is done with it.
  return ofSignedBits((signedBitsIn(wanted) + width) >> 1);
}

export function declareSharedInput(
  placement: Placement,
  input: Omit<InputDeclaration, 'owner'> & { type: SharedType },
  declared: DeclaredRange,
): Held {
  const { name, type, shape } = input;
  const members = placement.names;
  const builder = new Builder('input', placement, type);
  const wanted = rangeOfBounds(type, boundsOfDeclared(type, declared));
  const range = assumedRange(builder, declared, wanted);
  const headers = members.map((member) => headerOf({ placement, type, shape, range }, member));
  const { dtype } = headers[0];
  const like = slot([elementCountOf(headers[0])], dtype);
  const stored = members.map(
    (member) => protocol('input', 'input', [[like]], { details: [member, name] })[0],
  );

  // The members compare tags first, so that nothing is computed from shares that do not belong together.
  const tagLength = tagLengthOf(dtype);
  const tags = stored.map((elements) => elements.slice([0, tagLength]));
  const fault = `the members' shares of input '${name}' were not kept together, by one output of one run`;
  const each = placement.kind === 'additive' ? 1 : 2;
  const parts = members.flatMap((member, own) => {
    const agree = tags
      .map((tag, from) => protocol('input', 'send', [[tag]], { details: [members[from], member] }))
      .map(([tag]) => tag.equal(tags[own]).all() as Value)
      .reduce((a, b) => a.and(b));
    const elements = checkAt('input', member, stored[own], agree, fault, 'ProgramMismatch');
    const shares = shape.includes(0)
      ? elements.slice(0).broadcast([each, ...shape])
      : elements.slice([tagLength, null]).reshape([each, ...shape]);
    return Array.from({ length: each }, (_, at) => shares.slice(at));
  });

  const parents: Lineage[] = members.map((owner, at) =>
    stepAfter([], { meeting: members, input: { ...input, owner, shares: headers[at] } }),
  );
  const x = builder.lift(new Held(placement, type, parts, stepAfter(parents), { range }));
  return builder.finish(placement.kind === 'additive' ? x : builder.narrow(x, wanted));
}

/** The elements of the `Shares` that a member supplies for an input. */
export function readShares(
  operation: string,
  name: string,
  wanted: SharesHeader,
  given: unknown,
): Tensor {
  const [header, elements] =
    Shares.contentsOf(given) ??
    refuse(operation, `'${wanted.holder}' must supply Shares as its input '${name}'`);
  const identityOf = ({ holder, members, type, shape, dtype }: SharesHeader) =>
    JSON.stringify([holder, members, type, shape, dtype]);
  if (identityOf(header) !== identityOf(wanted)) {
    throw new OpError(
      'SlotMismatch',
      `${operation}: input '${name}' must be shares of ${summaryOf(wanted)}, got ${summaryOf(header)}`,
    );
  }
  const rangeIn = ({ range }: SharesHeader) => ({ low: BigInt(range[0]), high: BigInt(range[1]) });
  if (!contains(rangeIn(wanted), rangeIn(header))) {
    refuse(
      operation,
      `input '${name}' may lie outside its range, which additive shares cannot check; declare a wider one, or keep it at a replicated placement`,
    );
  }
  return fromBytes(elements, header.dtype, [elementCountOf(header)]);
}
