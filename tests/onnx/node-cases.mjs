// ONNX's own tests of single nodes, from its conda-forge package.
import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { fromBytes } from 'lazuli';
import { ModelProtoSchema, TensorProtoSchema } from 'onnx-buf';
import { condaEnvironment } from '../../scripts/conda.mjs';
import { DTYPES } from './writing.mjs';

const prefix = condaEnvironment('onnx=1.22.0', '--no-deps');
const data =
  prefix && globSync(join(prefix, 'lib/python*/site-packages/onnx/backend/test/data'))[0];

function readTensors(folder, kind) {
  const tensors = [];
  for (let path; existsSync((path = join(folder, `${kind}_${tensors.length}.pb`)));) {
    const { rawData, dataType, dims, floatData, int32Data } = fromBinary(
      TensorProtoSchema,
      readFileSync(path),
    );
    const listed =
      floatData.length > 0 ? Float32Array.from(floatData) : Uint16Array.from(int32Data);
    tensors.push(
      fromBytes(rawData.length > 0 ? rawData : listed, DTYPES[dataType], dims.map(Number)),
    );
  }
  return tensors;
}

/** The cases in a folder whose inputs and outputs are all tensors of our dtypes, or undefined without conda. */
export function casesIn(group) {
  if (!data) return undefined;
  return readdirSync(join(data, group)).flatMap((name) => {
    const path = join(data, group, name, 'model.onnx');
    const { graph } = fromBinary(ModelProtoSchema, readFileSync(path));
    const ports = [...graph.input, ...graph.output];
    if (
      !ports.every(
        ({ type }) => type.value.case === 'tensorType' && DTYPES[type.value.value.elemType],
      )
    )
      return [];
    const folder = join(data, group, name, 'test_data_set_0');
    return [
      {
        name,
        path,
        inputs: () => readTensors(folder, 'input'),
        outputs: () => readTensors(folder, 'output'),
      },
    ];
  });
}

/** What is wrong with `actual`, by ONNX's tolerances, or undefined. */
export function difference(actual, expected, { rtol = 1e-3, atol = 1e-7 } = {}) {
  const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (got !== wanted) return `got ${got}, expected ${wanted}`;
  const [ours, theirs] = [actual.data(), expected.data()];
  // ONNX's runner allows bf16 two of its own steps.
  const relative = actual.dtype === 'bf16' ? 2 ** -6 : rtol;
  const at = ours.findIndex((x, place) => {
    const y = theirs[place];
    return !(
      x === y ||
      Object.is(x, y) ||
      (/^b?f/.test(actual.dtype) && Math.abs(x - y) <= atol + relative * Math.abs(y))
    );
  });
  return at < 0 ? undefined : `element ${at} is ${ours[at]}, expected ${theirs[at]}`;
}
