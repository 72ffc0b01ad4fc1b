// The methods of a tensor that secure values have too. Those that read data, or that belong to the
// graphs of plain tensors, stay out.

// prettier-ignore
export const FORWARDED = [
  'view', 'reshape', 'asContiguous', 'transpose', 'broadcast', 'slice', 'flip', 'squeeze',
  'unsqueeze', 'slidingWindow', 'pad', 'tile', 'withSlice', 'add', 'sub', 'mul', 'div',
  'floorDiv', 'mod', 'pow', 'maximum', 'minimum', 'atan2', 'neg', 'abs', 'sign', 'relu', 'floor',
  'ceil', 'round', 'trunc', 'exp', 'expm1', 'log', 'log2', 'log10', 'log1p', 'sqrt', 'sin', 'cos',
  'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh', 'erf', 'sigmoid', 'clamp', 'clampMin',
  'clampMax', 'equal', 'notEqual', 'greater', 'greaterEqual', 'less', 'lessEqual', 'isNaN',
  'isFinite', 'and', 'or', 'xor', 'not', 'shiftLeft', 'shiftRight', 'where', 'cast', 'bitcast',
  'sum', 'prod', 'mean', 'max', 'min', 'maxAbs', 'any', 'all', 'logSumExp', 'variance', 'std',
  'argmax', 'argmin', 'maxWithIndices', 'minWithIndices', 'cumsum', 'cumprod', 'cummax', 'cummin',
  'softmax', 'logSoftmax', 'sort', 'argsort', 'sortWithIndices', 'topk', 'argtopk',
  'topkWithIndices', 'matmul', 'take', 'takeAlong', 'oneHot', 'gather', 'scatter', 'conv2d',
  'maxPool2d', 'avgPool2d', 'stopGradient', 'quantile', 'median', 'nanSum', 'nanMean',
  'searchSorted', 'bincount', 'histogram',
] as const;

export type Forwarded = (typeof FORWARDED)[number];
