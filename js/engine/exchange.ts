// Passes arguments to the engine, and reads its results. `bindings/exchange.h` is the other side,
// and checks what the arguments are.
import { describe } from '../base/arguments.js';
import { OpError, type ErrorCode } from '../base/errors.js';
import { Cell } from './cells.js';
import { clock, Handle } from './handles.js';
import { engine, lastMessage } from './native.js';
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
let address = 0;
let written = 0;
let isComplete = true;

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

/** Makes room for this many numbers. */
export function reserve(operation: string, count: number): void {
  if (count > capacity) resize(operation, Math.max(USUAL_CAPACITY, 2 * count));
}

function put(operation: string, tag: Tag, payload: number, extra = 0): Float64Array {
  if (written + 2 + extra > numbers.length) {
    reserve(operation, written + 2 + extra);
    results();
  }
  numbers[written++] = tag;
  numbers[written++] = payload;
  return numbers;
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

function putList(operation: string, items: readonly unknown[], depth: number): unknown[] {
  const { length } = items;
  if (length > MAX_LIST_LENGTH) {
    throw new OpError(
      'LimitExceeded',
      `${operation}: an array argument may have ${MAX_LIST_LENGTH} entries, got ${length}`,
    );
  }
  put(operation, Tag.List, length);
  const copy = new Array<unknown>(length);
  for (let at = 0; at < length; at++) copy[at] = putItem(operation, items[at], depth + 1);
  return copy;
}

function putHandle(operation: string, handle: Handle): Handle {
  handle.usedAt = clock.now;
  if (handle.id === 0) isComplete = false;
  put(operation, Tag.Value, handle.id);
  return handle;
}

/** Returns the item in a form that nothing can change or dispose. */
function putItem(operation: string, item: unknown, depth: number): unknown {
  if (typeof item === 'number') put(operation, Tag.Number, item);
  else if (item === undefined) put(operation, Tag.Absent, 0);
  else if (Array.isArray(item) && depth < MAX_LIST_DEPTH) return putList(operation, item, depth);
  else if (item instanceof NodeReference) return putHandle(operation, item.handleFor(operation));
  else if (item === null) put(operation, Tag.Null, 0);
  else if (typeof item === 'boolean') put(operation, Tag.Boolean, Number(item));
  else if (typeof item === 'string') putText(operation, Tag.Text, item);
  else if (typeof item === 'bigint') putBigInt(operation, item);
  else if (item instanceof Handle) putHandle(operation, item);
  else if (item instanceof Cell) put(operation, Tag.Number, item.id);
  else if (item instanceof SizeReference)
    put(operation, item.isSymbolic ? Tag.Symbol : Tag.Number, item.number);
  else putText(operation, Tag.Other, describe(item));
  return item;
}

/**
 * Writes a call's items, and replaces each by its lasting form. Returns false if the engine holds
 * nothing for one of the handles.
 */
export function write(operation: string, items: unknown[], resultCount = 0): boolean {
  // A large exchange lies among the nodes of the call that needed it, and would split the heap there.
  if (capacity > LARGEST_KEPT_CAPACITY) resize(operation, USUAL_CAPACITY);
  reserve(operation, resultCount + 1);
  written = 0;
  isComplete = true;
  for (let at = 0; at < items.length; at++) items[at] = putItem(operation, items[at], 0);
  return isComplete;
}

/** Throws the engine's error if `status` says that there is one. */
export function checked(operation: string, status: number): number {
  if (status >= 0) return status;
  const message = `${operation}: ${lastMessage()}`;
  engine().native.Engine.spellErrorCode();
  throw new OpError(lastMessage() as ErrorCode, message);
}
