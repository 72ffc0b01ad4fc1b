// The inputs of each model. The first size is timed, and all are checked.

const countOf = (shape) => shape.reduce((count, size) => count * size, 1);
const filled = (Type, shape, element) => ({
  shape,
  data: Type.from({ length: countOf(shape) }, (_, at) => element(at)),
});
const noise = (at) => (Math.imul(at + 1, 0x9e3779b1) ^ Math.imul(at >> 7, 0x85ebca6b)) / 2 ** 31;
const floats = (...shape) => filled(Float32Array, shape, noise);
const integers = (shape, element) => filled(BigInt64Array, shape, (at) => BigInt(element(at)));
const words = (shape, least, count) => integers(shape, (at) => least + ((at * 7919) % count));

const sentences = (batch, tokens) => ({
  input_ids: words([batch, tokens], 2000, 9000),
  // Every sentence after the first ends in padding.
  attention_mask: integers([batch, tokens], (at) => at < tokens || at % tokens < tokens - 3),
  token_type_ids: integers([batch, tokens], () => 0),
});

const images = (batch, channels, height, width = height) => ({
  pixels: floats(batch, channels, height, width),
});

const decoding = (tokens, past) => ({
  ids: words([1, tokens], 300, 9000),
  ...Object.fromEntries(
    [0, 1, 2, 3, 4, 5].flatMap((layer) =>
      ['key', 'value'].map((kind) => [`past_${kind}${layer}`, floats(1, 12, past, 64)]),
    ),
  ),
});

const speech = (phonemes) => ({
  input: words([1, phonemes], 14, 24),
  input_lengths: integers([1], () => phonemes),
  // Noise, pace, and the noise of the durations.
  scales: { shape: [3], data: Float32Array.of(0, 1, 0) },
});

/** `stream` gives the inputs of the step of that number, in a stream of changing lengths. */
export const CASES = {
  minilm: {
    inputs: sentences,
    sizes: [
      [1, 128],
      [3, 21],
    ],
    stream: (at) => [1, 8 + at],
  },
  // A sum that differs in its last bit can round to another byte, and that spreads.
  'minilm-quantized': {
    inputs: sentences,
    sizes: [
      [1, 128],
      [3, 21],
    ],
    stream: (at) => [1, 8 + at],
    tolerance: 0.1,
  },
  resnet18: {
    inputs: images,
    sizes: [
      [1, 3, 224],
      [2, 3, 160, 200],
    ],
  },
  vit: {
    inputs: images,
    sizes: [
      [1, 3, 224],
      [2, 3, 224],
    ],
  },
  'whisper-encoder': {
    inputs: (batch) => ({ features: floats(batch, 80, 3000) }),
    sizes: [[1], [2]],
  },
  decoder: {
    inputs: decoding,
    sizes: [
      [1, 64],
      [9, 0],
      [4, 17],
    ],
    stream: (at) => [1, 8 + at],
  },
  piper: { inputs: speech, sizes: [[60], [23]] },
  'small-cnn': {
    inputs: images,
    sizes: [
      [1, 1, 28],
      [5, 1, 28],
    ],
  },
};
