// Traces a workload into an ONNX model.

import {
  addInitializer,
  addIntegers,
  addNode,
  describe,
  emptyGraph,
  modelOf,
} from '../onnx-writer.mjs';
import { listOutputs } from './outputs.mjs';

function vocabulary(graph) {
  const node = (...description) => addNode(graph, ...description)[0];
  const integers = (...values) => addIntegers(graph, ...values);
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
  const graph = emptyGraph();
  const values = inputs.map((input) => addInitializer(graph, input));
  graph.input = values.filter((_, index) => !inputs[index].constant).map(describe);
  graph.output = listOutputs(compute(vocabulary(graph), ...values)).map(describe);
  return modelOf(graph);
}
