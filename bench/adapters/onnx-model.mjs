// Traces a workload into an ONNX model. A value is `{ name, dtype, shape? }`; only inputs need a
// shape, since onnxruntime infers the rest.

import { create, toBinary } from '@bufbuild/protobuf';
import { AttributeProto_AttributeType, ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';
import { listOutputs } from './outputs.mjs';

const { FLOAT, DOUBLE, INT32, INT64 } = TensorProto_DataType;
const DATA_TYPES = { f32: FLOAT, f64: DOUBLE, i32: INT32, i64: INT64 };
const IR_VERSION = 8n;
const OPSET = 18n;

function describe({ name, dtype, shape }) {
  const dim = shape?.map((size) => ({ value: { case: 'dimValue', value: BigInt(size) } }));
  const tensorType = { elemType: DATA_TYPES[dtype], shape: dim && { dim } };
  return { name, type: { value: { case: 'tensorType', value: tensorType } } };
}

function addInitializer(graph, { data, dtype, shape }) {
  const name = `initializer${graph.initializer.length}`;
  const rawData = new Uint8Array(data.buffer);
  graph.initializer.push({ name, dataType: DATA_TYPES[dtype], dims: shape.map(BigInt), rawData });
  return { name, dtype, shape };
}

function addNode(graph, opType, inputs, integerAttributes = {}, dtypes = [inputs[0].dtype]) {
  const outputs = dtypes.map((dtype, index) => ({
    name: `node${graph.node.length}_${index}`,
    dtype,
  }));
  graph.node.push({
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

function vocabulary(graph) {
  const node = (...description) => addNode(graph, ...description)[0];
  const integers = (...values) =>
    addInitializer(graph, {
      data: BigInt64Array.from(values, BigInt),
      dtype: 'i64',
      shape: [values.length],
    });
  const operand = (value) =>
    typeof value === 'number'
      ? addInitializer(graph, { data: Float32Array.of(value), dtype: 'f32', shape: [] })
      : value;
  const direct =
    (opType) =>
    (...operands) =>
      node(opType, operands.map(operand));
  const top = (x, k, largest) =>
    addNode(graph, 'TopK', [x, integers(k)], { largest }, [x.dtype, 'i64']);
  // ONNX has no sort but TopK of every element.
  const ascending = (x) => top(x, x.shape[0], 0);

  return {
    add: direct('Add'),
    sub: direct('Sub'),
    mul: direct('Mul'),
    div: direct('Div'),
    sqrt: direct('Sqrt'),
    tanh: direct('Tanh'),
    sum: (x, axis) =>
      node('ReduceSum', axis === undefined ? [x] : [x, integers(axis)], { keepdims: 0 }),
    rowMean: (x) => node('ReduceMean', [x, integers(-1)]),
    softmax: direct('Softmax'),
    matmul: direct('MatMul'),
    // Several times faster than MatMul by a vector, because it prepacks the constant matrix.
    matvec(matrix, vector) {
      const row = node('Unsqueeze', [vector, integers(0)]);
      return node('Squeeze', [node('Gemm', [row, matrix], { transB: 1 }), integers(0)]);
    },
    dense(x, weights, bias, { relu }) {
      const linear = node('Gemm', [x, weights, bias]);
      return relu ? node('Relu', [linear]) : linear;
    },
    transposedCopy: direct('Transpose'),
    sort: (x) => ascending(x)[0],
    argsort: (x) => ascending(x)[1],
    topkWithIndices: (x, k) => top(x, k, 1),
    takeRows: direct('Gather'),
    rfft: (x) => node('DFT', [node('Unsqueeze', [x, integers(2)])], { axis: 1, onesided: 1 }),
    convolve: (images, kernel) => node('Conv', [images, kernel], { pads: [1, 1, 1, 1] }),
  };
}

/**
 * Every input is stored in the model, so that no run pays to copy it into the wasm heap. Those that
 * are not constant are also declared as graph inputs, which makes them defaults that a run could
 * replace: onnxruntime can then neither fold nor prepack them.
 */
export function buildModel(compute, inputs) {
  const graph = { name: 'workload', node: [], initializer: [] };
  const values = inputs.map((input) => addInitializer(graph, input));
  graph.input = values.filter((_, index) => !inputs[index].constant).map(describe);
  graph.output = listOutputs(compute(vocabulary(graph), ...values)).map(describe);
  const model = { irVersion: IR_VERSION, opsetImport: [{ version: OPSET }], graph };
  return toBinary(ModelProtoSchema, create(ModelProtoSchema, model));
}
