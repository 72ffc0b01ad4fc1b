// Apart from the adapter, so that it can be used without loading the wasm backend.

import * as tf from '@tensorflow/tfjs-core';

// There is no sort; a top-k of every element is the usual substitute, and it is descending.
const ascending = (x) => tf.topk(tf.neg(x), x.size);

export const op = {
  add: tf.add,
  sub: tf.sub,
  mul: tf.mul,
  div: tf.div,
  sqrt: tf.sqrt,
  tanh: tf.tanh,
  sum: tf.sum,
  rowMean: (x) => tf.mean(x, -1, true),
  softmax: tf.softmax,
  matmul: tf.matMul,
  matvec: tf.dot,
  dense: (a, b, bias, { relu }) =>
    tf.fused.matMul({ a, b, bias, activation: relu ? 'relu' : 'linear' }),
  transposedCopy: tf.transpose,
  sort: (x) => tf.neg(ascending(x).values),
  argsort: (x) => ascending(x).indices,
  topkWithIndices(x, k) {
    const { values, indices } = tf.topk(x, k);
    return [values, indices];
  },
  takeRows: tf.gather,
  logSoftmax: tf.logSoftmax,
  gradients: (loss, values) => tf.grads(loss)(values),
  convolve: (images, kernel) => tf.conv2d(images, kernel, 1, 'same'),
};
