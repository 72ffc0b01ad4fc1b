// Writes ONNX models. A value is `{ name, dtype, shape? }`; only inputs need a shape, since runtimes
// infer the rest.

import { create, toBinary } from '@bufbuild/protobuf';
import { AttributeProto_AttributeType, ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';

const { FLOAT, DOUBLE, INT32, INT64, UINT8 } = TensorProto_DataType;
const DATA_TYPES = { f32: FLOAT, f64: DOUBLE, i32: INT32, i64: INT64, u8: UINT8 };
const IR_VERSION = 8n;
const OPSETS = [{ version: 18n }, { domain: 'com.microsoft', version: 1n }];

export const emptyGraph = () => ({ name: 'workload', node: [], initializer: [] });

export function describe({ name, dtype, shape }) {
  const dim = shape?.map((size) => ({ value: { case: 'dimValue', value: BigInt(size) } }));
  const tensorType = { elemType: DATA_TYPES[dtype], shape: dim && { dim } };
  return { name, type: { value: { case: 'tensorType', value: tensorType } } };
}

export function addInitializer(graph, { data, dtype, shape }) {
  const name = `initializer${graph.initializer.length}`;
  const rawData = new Uint8Array(data.buffer);
  graph.initializer.push({ name, dataType: DATA_TYPES[dtype], dims: shape.map(BigInt), rawData });
  return { name, dtype, shape };
}

export const addIntegers = (graph, ...values) =>
  addInitializer(graph, {
    data: BigInt64Array.from(values, BigInt),
    dtype: 'i64',
    shape: [values.length],
  });

/** A domain goes before the operator, with a dot. */
export function addNode(
  graph,
  operator,
  inputs,
  integerAttributes = {},
  dtypes = [inputs[0].dtype],
) {
  const outputs = dtypes.map((dtype, index) => ({
    name: `node${graph.node.length}_${index}`,
    dtype,
  }));
  const [, domain = '', opType] = /^(?:(.*)\.)?(\w+)$/.exec(operator);
  graph.node.push({
    domain,
    opType,
    input: inputs.map(({ name }) => name),
    output: outputs.map(({ name }) => name),
    attribute: Object.entries(integerAttributes).map(([name, value]) =>
      Array.isArray(value)
        ? { name, type: AttributeProto_AttributeType.INTS, ints: value.map(BigInt) }
        : { name, type: AttributeProto_AttributeType.INT, i: BigInt(value) },
    ),
  });
  return outputs;
}

export const modelOf = (graph) =>
  toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: IR_VERSION, opsetImport: OPSETS, graph }),
  );
