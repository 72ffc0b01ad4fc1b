// The inputs of the cases, by the names that their Python uses. NumPy makes them, in the dtype `T`.

export const PRELUDE = `
N = 1_000_000
def drawn(name, dtype):
    global T, r
    T, r = np.dtype(dtype), np.random.default_rng(list(name.encode()))
def between(low, high, shape=N):
    return r.uniform(low, high, shape).astype(T)
def numbers(shape=N):
    return between(-10, 10, shape) if T.kind == 'f' else between(-1e6, 1e6, shape)
def gram(a):
    return a @ a.T + np.eye(len(a), dtype=T)
windows = np.lib.stride_tricks.sliding_window_view
def changed(array, change):
    copy = array.copy()
    change(copy)
    return copy
def softmax(a):
    e = np.exp(a - a.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)
def log_sum_exp(a):
    top = a.max(-1, keepdims=True)
    return top + np.log(np.exp(a - top).sum(-1, keepdims=True))
def argtopk(a, k):
    best = np.argpartition(a, -k)[-k:]
    return best[np.argsort(-a[best])]
def pooled(a, combine):
    return combine(combine(a[:, ::2, ::2], a[:, ::2, 1::2]), combine(a[:, 1::2, ::2], a[:, 1::2, 1::2]))
generator = np.random.default_rng(1)
`;

export const INPUTS = {
  x: 'numbers()',
  y: 'numbers()',
  positive: 'between(1, 1000)',
  unit: 'between(-1, 1)',
  nearOne: 'between(0.999, 1.001)',
  small: 'between(0, 4)',
  holes: 'np.where(r.random(N) < 0.1, np.nan, numbers())',
  distinct: 'r.permutation(N).astype(T)',
  ordered: 'np.sort(numbers(1000))',
  evenEdges: 'np.linspace(-10, 10, 1001, dtype=T)',
  half: 'r.random(N) < 0.5',
  sparse: 'r.random(N) < 0.01',
  nothing: 'np.zeros(N, bool)',
  everything: 'np.ones(N, bool)',
  places: 'r.integers(0, N, N)',
  shuffled: 'r.permutation(N)',
  labels: 'r.integers(0, 1000, N)',
  lines: 'r.integers(0, 1000, 1000)',
  orders: 'r.integers(0, 1000, (1000, 1000))',
  m: 'numbers((1000, 1000))',
  m2: 'numbers((1000, 1000))',
  v: 'numbers(1000)',
  batch: 'numbers((1000, 32, 32))',
  square: 'numbers((256, 256))',
  definite: 'gram(between(-0.1, 0.1, (256, 256)))',
  tall: 'numbers((1000, 100))',
  signals: 'numbers((1024, 1024))',
  spectra: 'numbers((1024, 1024)) + 1j * numbers((1024, 1024))',
  images: 'numbers((4, 128, 128, 16))',
  filters: 'numbers((3, 3, 16, 16))',
};
