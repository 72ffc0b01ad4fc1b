// Loads a model.
import {
  checkOptions,
  invalid,
  isMap,
  isPlainObject,
  type ProgressOptions,
} from '../base/arguments.js';
import { refuseSurplus } from '../base/surplus.js';
import { load, malformed, withFile } from '../io/loading.js';
import type { Source } from '../io/source.js';
import { decodeModel } from './file/decoding.js';
import { Importer } from './importing.js';
import { OnnxModel } from './model.js';
import { portOf } from './ports.js';
import { readConstants, type Files } from './weights.js';

/** Options of `loadOnnx`. */
export interface LoadOnnxOptions extends ProgressOptions {
  /** The files that hold the model's weights, by the names that it uses. The default is to look beside it. */
  externalData?: Readonly<Record<string, Source>> | ReadonlyMap<string, Source>;
}

const operation = 'loadOnnx';

function filesIn(given: unknown = {}): Files {
  if (!isMap(given) && !isPlainObject(given))
    throw invalid(operation, 'externalData', 'an object of sources by name', given);
  return new Map(isMap(given) ? given : Object.entries(given)) as Files;
}

/** Loads an ONNX model. If it needs anything that Lazuli lacks, the error lists all of that. */
export async function loadOnnx(source: Source, options?: LoadOnnxOptions): Promise<OnnxModel> {
  refuseSurplus(operation, arguments, 2);
  const { externalData, ...progress } = checkOptions(operation, options, [
    'signal',
    'onProgress',
    'externalData',
  ]);
  const files = filesIn(externalData);
  return load(operation, progress, (job) =>
    withFile(job, source, async (input) => {
      const model = await decodeModel(input);
      const importer = new Importer(input, model);
      const { initializers = [], ...declared } = model.graph ?? {};
      const [inputs, outputs] = [declared.inputs, declared.outputs].map((ports = []) =>
        ports.map((port) => portOf(port, importer.unsupported)),
      );
      if (outputs.length === 0) throw malformed(input, 'the model has no outputs');
      const graph = importer.import();
      const { constants, ids } = importer;
      await readConstants(input, constants, source, files);
      const weightNames = initializers.map(({ name = '' }) => name).filter(Boolean);
      return new OnnxModel({ graph, constants, ids, inputs, outputs, weightNames });
    }),
  );
}
