// MiniLM as it was exported, but with seeded weights, so that the pack for a machine with no network stays small.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';
import { seededRandom } from '../inputs.mjs';

const FOLDER = new URL('../../build/', import.meta.url);
const BARE = new URL('minilm-without-matrices.onnx', FOLDER);

const matricesOf = ({ graph }) =>
  graph.initializer.filter(
    ({ dims, dataType }) => dims.length === 2 && dataType === TensorProto_DataType.FLOAT,
  );

/** The file of the model less its matrices, which is downloaded and made once. */
export async function bareMiniLm() {
  if (existsSync(BARE)) return BARE;
  const { download } = await import('../../examples/models/hub.mjs');
  const path = await download('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx');
  const model = fromBinary(ModelProtoSchema, readFileSync(path));
  for (const matrix of matricesOf(model)) matrix.rawData = new Uint8Array();
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(BARE, toBinary(ModelProtoSchema, model));
  return BARE;
}

export async function miniLm() {
  const model = fromBinary(ModelProtoSchema, readFileSync(await bareMiniLm()));
  const random = seededRandom(1);
  for (const matrix of matricesOf(model)) {
    const weights = new Float32Array(Number(matrix.dims[0] * matrix.dims[1]));
    matrix.rawData = new Uint8Array(weights.map(() => 0.1 * random() - 0.05).buffer);
  }
  return toBinary(ModelProtoSchema, model);
}
