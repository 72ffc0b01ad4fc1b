// Reads a model's constants. One that only products read is stored only as they want it.
import { countOf } from '../io/elements.js';
import { malformed, quote, withFile, within, type Input } from '../io/loading.js';
import { hasFolder, locateBeside, pathWithinFolder } from '../io/neighbours.js';
import { part } from '../io/progress.js';
import type { Source } from '../io/source.js';
import { OpError } from '../base/errors.js';
import { Value } from '../values/classes.js';
import { fileOf, readTensor } from './file/tensors.js';
import type { Constant } from './graph.js';
import { storeBlocks } from './operators/block-quantized.js';
import { storePanels } from './values/panels.js';
import { constants, type Datum } from './values/data.js';
import type { Term } from '../ops/composite.js';

export type Files = ReadonlyMap<string, Source>;

function locate(input: Input, name: string, model: Source, given: Files): Source {
  const path = pathWithinFolder(name);
  const source = given.get(name) ?? given.get(path ?? name);
  if (source !== undefined) return source;
  if (!path)
    throw malformed(
      input,
      `it keeps weights in ${quote(name)}, which is not a file within the model's folder`,
    );
  if (hasFolder(model)) return locateBeside(model, path);
  throw new OpError(
    'LoadFailed',
    `${input.label}: the model keeps weights in ${quote(name)}; load it by path or URL, or give that file in the option externalData`,
  );
}

/** The order of its axes in which every reader takes a constant as a right operand, if there is one. */
function packingOf(id: number, { readers }: Constant, rank: number): readonly number[] | undefined {
  const orders = readers.map(({ operator, attributes, inputs }) => {
    const [input = -1, axes] = operator.packs?.(attributes, rank) ?? [];
    return inputs.indexOf(id) === input && inputs.lastIndexOf(id) === input ? axes : undefined;
  });
  return orders.every((other) => String(other) === String(orders[0])) ? orders[0] : undefined;
}

/** Puts another form in the place of a tensor that has been read. */
function restore(constant: Constant, store: (x: Term) => Term): void {
  const read = constant.datum;
  if (!(read instanceof Value)) return;
  constant.datum = store(read);
  if (read !== constant.datum) read.dispose();
}

const sizeOf = ({ message }: Constant): number => countOf(message.dims?.map(Number) ?? []);

/** Gives each constant its datum. */
export async function readConstants(
  input: Input,
  all: ReadonlyMap<number, Constant>,
  model: Source,
  given: Files,
): Promise<void> {
  const total = [...all.values()].reduce((sum, constant) => sum + sizeOf(constant), 1);
  let done = 0;
  const byFile = new Map<string | undefined, [number, Constant][]>([[undefined, []]]);
  // The largest first, so that the others fit where it was before it was packed.
  for (const entry of [...all].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a))) {
    const name = fileOf(entry[1].message);
    if (!byFile.has(name)) byFile.set(name, []);
    byFile.get(name)?.push(entry);
  }
  const sources = [...byFile.keys()].map((name) =>
    name === undefined ? name : locate(input, name, model, given),
  );
  for (const [name, own] of byFile) {
    const share = own.reduce((sum, [, constant]) => sum + sizeOf(constant), 1);
    const report = part(input.report, done / total, (done += share - 1) / total);
    const readAll = async (file: Input): Promise<void> => {
      let read = 0;
      for (const [id, constant] of own) {
        const piece = part(file.report, read / share, (read += sizeOf(constant)) / share);
        constant.datum = await readTensor({ ...file, report: piece }, constant.message);
        constant.message = {};
        restore(constant, (x) => {
          const axes = packingOf(id, constant, x.rank);
          return axes ? storePanels(x, axes) : x;
        });
      }
    };
    const source = sources.shift();
    if (source === undefined) await readAll({ ...input, report });
    else await withFile({ ...within(input, name ?? ''), report }, source, readAll);
  }
  for (const constant of all.values()) {
    const { readers } = constant;
    if (readers.length === 1)
      restore(constant, (x) => storeBlocks(x, readers[0], (id) => all.get(id)?.datum));
    constants.add(constant.datum as Datum);
    if (constant.datum instanceof Value) await input.report(1);
  }
}
