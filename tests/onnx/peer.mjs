// Runs models in onnxruntime-web, for the expected values.
import { tensor } from 'lazuli';
import * as ort from 'onnxruntime-web';

ort.env.wasm.numThreads = 1;

const TYPES = { f32: 'float32', i64: 'int64', i32: 'int32', u8: 'uint8', i8: 'int8', bool: 'bool' };

/** A function from tensors to tensors, both by name. */
export async function peerOf(source) {
  const session = await ort.InferenceSession.create(source, {
    logSeverityLevel: 3,
    graphOptimizationLevel: 'basic',
  });
  const mapped = (all, convert) =>
    Object.fromEntries(Object.entries(all).map(([name, x]) => [name, convert(x)]));
  return async (inputs) => {
    const outputs = await session.run(
      mapped(inputs, (x) => new ort.Tensor(TYPES[x.dtype], x.data(), x.shape)),
    );
    return mapped(outputs, ({ data, dims, type }) =>
      tensor(data, { shape: dims, ...(type === 'bool' && { dtype: 'bool' }) }),
    );
  };
}
