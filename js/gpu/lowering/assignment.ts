// Assignments, which start from a whole value and overwrite some of it.
import { bytesIn } from '../plan.js';
import {
  at,
  axesOf,
  flattened,
  sizesOf,
  weighted,
  wholeAxis,
  type Access,
  type Axis,
  type Buffer,
  type Linear,
  type View,
} from '../shaders/access.js';
import type { Dispatch } from '../shaders/shader.js';
import { ceilDiv, isAtMost, isEqual, plus, times, type Size } from '../shaders/sizes.js';
import { LOG, type Undo } from './commands.js';
import { copyOf, lowerCopy, lowerKernel, lowerSideBySide } from './kernels.js';
import type { Lowering, Stored } from './lowering.js';
import type { Routine } from './routine.js';
import type { Kernel } from './scope.js';
import { inShape, isAllOfItsBuffer, isEmpty, reshaped } from './views.js';

// Below this, a copy costs no more than a record of what changes.
const SMALLEST_UNDONE = 2048;

/** The elements that are overwritten. A key moves its own, or if it is negative leaves them out. */
export interface Region {
  axes: Axis[];
  element: Linear;
  key?: Access;
}

const countIn = (regions: Region[]): Size =>
  plus(...regions.map(({ axes }) => times(...sizesOf(axes))));

const isSmallPart = (regions: Region[], whole: View): boolean =>
  isAtMost(times(countIn(regions), 4), times(...whole.shape));

/** Each entry of the log is one more than a word's place, and the word. Zeros stand for nothing. */
function recordRegion(lowering: Lowering, base: Stored, { axes, element, key }: Region): void {
  const width = bytesIn(base.dtype);
  const all = [...axes, wholeAxis(Math.ceil(width / 4), 'kept')];
  const word = wholeAxis(ceilDiv(base.buffer.bytes, 4), 'reduced');
  const old: Access = { dtype: 'u32', buffer: base.buffer, ...flattened(word) };
  const log = { id: LOG, bytes: 0 };
  const first = ceilDiv(lowering.logBytes, 8);
  const entry: Access = {
    dtype: 'u64',
    buffer: log,
    ...weighted([first, flattened(...all)], [1, 1]),
  };
  lowering.logBytes = plus(lowering.logBytes, times(...sizesOf(all), 8));
  lowering.inBoxes([...all, word], all, [old, key], (shader) => {
    const name = shader.name(word);
    const body = `let key = ${key ? shader.load(key) : 0};
let ${name} = (${shader.position(element)} + key) * ${width} / 4 + ${shader.name(all[axes.length])};
if (key >= 0) {\n${shader.store(entry, `vec2u(u32(${name}) + 1, ${shader.load(old)})`)}}\n`;
    return shader.buildForEach(all, body);
  });
}

function undoOf(
  lowering: Lowering,
  base: Stored,
  output: Stored,
  regions: Region[],
): Undo | undefined {
  const { bytes } = base.buffer;
  const logged = times(countIn(regions), 8 * Math.ceil(bytesIn(base.dtype) / 4));
  const room = lowering.limits.bindingBytes - 16;
  const isWorthIt =
    lowering.borrowable.has(base.buffer) &&
    lowering.lasting.has(output.buffer) &&
    isAtMost(SMALLEST_UNDONE, bytes) &&
    isAtMost(bytes, room) &&
    isAtMost(times(logged, 2), bytes) &&
    isAtMost(plus(lowering.logBytes, logged), room);
  if (!isWorthIt) return;
  lowering.borrowable.add(output.buffer);
  const offset = lowering.logBytes;
  const dispatches = lowering.collect(() => {
    for (const region of regions) recordRegion(lowering, base, region);
  });
  return { dispatches: dispatches as Dispatch[], offset, bytes: logged };
}

/** Gives `output` the elements of `whole`, without a copy if that can be helped. */
export function startFrom(
  lowering: Lowering,
  whole: View,
  output: Stored,
  regions: Region[],
): void {
  if (!isAllOfItsBuffer(whole)) return lowerCopy(lowering, whole, inShape(output, whole.shape));
  const base = whole as Stored;
  const undo = undoOf(lowering, base, output, regions);
  lowering.commands.push({ kind: 'assign', base: base.buffer, output: output.buffer, undo });
}

export function lowerAssemble(lowering: Lowering, routine: Routine<'assemble'>): void {
  const { scope, inputs, outputs, fields } = routine;
  const [startsFromWhole, places] = fields;
  const feeders = fields[2].map((feeder) => scope.kernel(feeder));
  const parts = places
    .map((place, which) => {
      const input = inputs[which];
      const feeder = feeders.find(({ output }) => output.buffer === input.buffer);
      return { input, feeder, place: scope.view(place) };
    })
    .filter(({ place }, which) => !(startsFromWhole && which === 0) && !isEmpty(place.shape));
  if (startsFromWhole) {
    const regions = parts.map(({ place }) => {
      const axes = axesOf(place.shape);
      return { axes, element: at(place, axes) };
    });
    // A small part that may read the base is computed first, so that the base need not be copied.
    const [base, { borrowable }] = [inputs[0].buffer as Buffer, lowering];
    const mayBeBase = ({ buffer }: View): boolean =>
      buffer !== undefined && (buffer === base || (borrowable.has(base) && borrowable.has(buffer)));
    for (const part of parts) {
      const { input, feeder } = part;
      if (!(feeder?.loads ?? [input]).some(mayBeBase) || !isSmallPart(regions, inputs[0])) continue;
      if (feeder) lowerKernel(lowering, feeder);
      Object.assign(part, { input: feeder ? input : copyOf(lowering, input), feeder: undefined });
    }
    startFrom(lowering, inputs[0], outputs[0], regions);
  }
  const writes = parts.map(({ input, feeder, place }): [Kernel, View] => {
    const direct = feeder && reshaped(place, feeder.shape);
    if (direct) return [feeder, direct];
    if (feeder) lowerKernel(lowering, feeder);
    return [
      { shape: [...input.shape], loads: [input], instructions: [], output: outputs[0] },
      place,
    ];
  });
  // Parts that only just cover the result cannot meet.
  const tile =
    !startsFromWhole &&
    isEqual(plus(...parts.map(({ place }) => times(...place.shape))), times(...routine.shape));
  if (tile) return lowerSideBySide(lowering, writes);
  for (const [kernel, place] of writes) lowerKernel(lowering, kernel, place);
}
