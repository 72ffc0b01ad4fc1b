// Workloads from whole jobs: training, linear algebra, FFT and convolution. Not every peer has
// them, so each `needs` a word of the vocabulary, and has its own target in place of a part in the mean.

const ONE_THREAD_TARGET = 1.5;

// Adam, with its bias corrections folded into the rate.
function adam(op, value, gradient, mean, square) {
  const nextMean = op.add(op.mul(mean, 0.9), op.mul(gradient, 0.1));
  const nextSquare = op.add(op.mul(square, 0.999), op.mul(op.mul(gradient, gradient), 0.001));
  const step = op.div(nextMean, op.add(op.sqrt(nextSquare), 1e-8));
  return [op.sub(value, op.mul(step, 0.001)), nextMean, nextSquare];
}

function trainingStep(op, x, labels, ...state) {
  const [weights, means, squares] = [0, 4, 8].map((first) => state.slice(first, first + 4));
  const gradients = op.gradients((hiddenWeights, hiddenBias, outputWeights, outputBias) => {
    const hidden = op.dense(x, hiddenWeights, hiddenBias, { relu: true });
    const logits = op.dense(hidden, outputWeights, outputBias, { relu: false });
    return op.mul(op.sum(op.mul(op.logSoftmax(logits), labels)), -1 / x.shape[0]);
  }, weights);
  return weights.flatMap((value, i) => adam(op, value, gradients[i], means[i], squares[i]));
}

export function listJobs(size) {
  const [batch, pixels, hidden] = [128, 784, 128].map(size);
  const weights = [[pixels, hidden], [hidden], [hidden, 10], [10]];
  const side = size(512);
  const jobs = [
    {
      name: 'training',
      title: `Adam step, ${pixels}-${hidden}-10, batch ${batch}`,
      needs: 'gradients',
      inputs: [
        { shape: [batch, pixels] },
        { shape: [batch, 10], fill: 'positive' },
        ...weights.map((shape) => ({ shape, scale: 0.1 })),
        ...weights.map((shape) => ({ shape, scale: 0.01 })),
        ...weights.map((shape) => ({ shape, fill: 'positive' })),
      ],
      compute: trainingStep,
      compiled: true,
    },
    {
      name: 'solve',
      title: `solve f64 ${side}²`,
      needs: 'solve',
      inputs: [
        { shape: [side, side], dtype: 'f64' },
        { shape: [side], dtype: 'f64' },
      ],
      compute: (op, a, b) => op.solve(a, b),
      tolerance: 1e-9,
    },
    {
      name: 'eigh',
      title: `eigh f64 ${side}²`,
      needs: 'eigh',
      inputs: [{ shape: [side, side], dtype: 'f64', fill: 'symmetric' }],
      compute: (op, a) => op.eigh(a),
      // The vectors are computed too, but their signs are each library's choice.
      checkedOutputs: 1,
      tolerance: 1e-9,
    },
    {
      name: 'rfft',
      title: `rfft ${size(4096)} × ${size(1024)}`,
      needs: 'rfft',
      inputs: [{ shape: [size(4096), size(1024)] }],
      compute: (op, x) => op.rfft(x),
    },
    {
      name: 'convolution',
      title: `3×3 convolution, 8 × ${size(64)}² × ${size(32)} to ${size(64)}`,
      needs: 'convolve',
      inputs: [
        { shape: [8, size(64), size(64), size(32)] },
        { shape: [3, 3, size(32), size(64)], constant: true },
      ],
      compute: (op, images, kernel) => op.convolve(images, kernel),
    },
  ];
  return jobs.map((job) => ({ ...job, oneThreadTarget: ONE_THREAD_TARGET }));
}
