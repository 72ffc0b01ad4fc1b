// Passes arguments to the engine, and reads its results. `bindings/exchange.h` is the other side,
// and checks what the arguments are.
import { describe } from '../base/arguments.js';
import { isComplexScalar } from '../base/dtype.js';
import { OpError, type ErrorCode } from '../base/errors.js';
import { mergeSources, setCallSources, type Sources } from './cells.js';
import { engine, lastMessage, type Native } from './native.js';
import { NodeReference, SizeReference } from './references.js';

export const enum Tag {
  Absent,
  Null,
  Number,
  Boolean,
  Value,
  Symbol,
  BigInt,
  Text,
  List,
  Other,
  Complex,
}

const MAX_LIST_LENGTH = 1_000_000;
const MAX_LIST_DEPTH = 3;
const USUAL_CAPACITY = 1024;
const LARGEST_KEPT_CAPACITY = 16384;
const LARGEST_BIGINT = 2n ** 128n - 1n;

const encoder = new TextEncoder();
// Longer text is no dtype, range or name, and needs only its start for the error.
const textBytes = new Uint8Array(256);

let numbers: Float64Array = new Float64Array(0);
let capacity = 0;
let reserved = 0;
let address = 0;
let written = 0;
let sources: Sources;

/** The exchange, which holds the last call's results. */
export function results(): Float64Array {
  // Growing an unshared memory empties its views.
  if (numbers.length === 0) numbers = new Float64Array(engine().memory.buffer, address, capacity);
  return numbers;
}

function resize(operation: string, count: number): void {
  address = checked(operation, engine(operation).native.Engine.reserve(count));
  capacity = count;
  numbers = new Float64Array(0);
}

function grow(operation: string, count: number): void {
  if (count > capacity) resize(operation, Math.max(USUAL_CAPACITY, 2 * count));
}

/** Makes room for the results of the next call. */
export function reserve(operation: string, count: number): void {
  reserved = count;
  grow(operation, count);
}

function put(operation: string, tag: Tag, payload: number, extra = 0): Float64Array {
  grow(operation, written + 2 + extra);
  const target = results();
  target[written++] = tag;
  target[written++] = payload;
  return target;
}

function putText(operation: string, tag: Tag, text: string): void {
  const count = encoder.encodeInto(text, textBytes).written;
  const target = put(operation, tag, count, count);
  for (let i = 0; i < count; i++) target[written++] = textBytes[i];
}

function putBigInt(operation: string, value: bigint): void {
  let magnitude = value < 0n ? -value : value;
  if (magnitude > LARGEST_BIGINT) return void put(operation, Tag.Number, Number(value));
  const target = put(operation, Tag.BigInt, value < 0n ? -1 : 1, 4);
  for (let i = 0; i < 4; i++, magnitude >>= 32n)
    target[written++] = Number(magnitude & 0xffffffffn);
}

function putList(operation: string, items: readonly unknown[], depth: number): void {
  if (items.length > MAX_LIST_LENGTH) {
    throw new OpError(
      'LimitExceeded',
      `${operation}: an array argument may have ${MAX_LIST_LENGTH} entries, got ${items.length}`,
    );
  }
  put(operation, Tag.List, items.length);
  for (const item of items) putItem(operation, item, depth + 1);
}

function putItem(operation: string, item: unknown, depth: number): void {
  if (typeof item === 'number') put(operation, Tag.Number, item);
  else if (item instanceof NodeReference) {
    put(operation, Tag.Value, item.handle.idFor(operation));
    sources = mergeSources(sources, item.sources);
  } else if (item === undefined) put(operation, Tag.Absent, 0);
  else if (Array.isArray(item) && depth < MAX_LIST_DEPTH) putList(operation, item, depth);
  else if (item === null) put(operation, Tag.Null, 0);
  else if (typeof item === 'boolean') put(operation, Tag.Boolean, Number(item));
  else if (typeof item === 'string') putText(operation, Tag.Text, item);
  else if (typeof item === 'bigint') putBigInt(operation, item);
  else if (item instanceof SizeReference)
    put(operation, item.isSymbolic ? Tag.Symbol : Tag.Number, item.number);
  else if (isComplexScalar(item)) put(operation, Tag.Complex, item.re, 1)[written++] = item.im;
  else putText(operation, Tag.Other, describe(item));
}

/** Writes a call's items, and returns the cells beneath the values among them. */
export function send(operation: string, items: readonly unknown[]): Sources {
  // A large exchange lies among the nodes of the call that needed it, and would split the heap there.
  if (capacity > LARGEST_KEPT_CAPACITY && reserved <= USUAL_CAPACITY)
    resize(operation, USUAL_CAPACITY);
  reserved = written = 0;
  sources = undefined;
  for (const item of items) putItem(operation, item, 0);
  const beneath = sources;
  sources = undefined;
  return beneath;
}

/** Throws the engine's error if `status` says that there is one. */
export function checked(operation: string, status: number): number {
  if (status >= 0) return status;
  const message = `${operation}: ${lastMessage()}`;
  engine().native.Engine.spellErrorCode();
  throw new OpError(lastMessage() as ErrorCode, message);
}

/** Sends the items, then runs `call`, during which the engine may ask for the data beneath them. */
export function withData<T>(
  operation: string,
  items: readonly unknown[],
  call: (native: Native, beneath: Sources) => T,
  more?: Sources,
): T {
  const beneath = mergeSources(send(operation, items), more);
  setCallSources(beneath);
  try {
    return call(engine(operation).native, beneath);
  } finally {
    setCallSources(undefined);
  }
}
