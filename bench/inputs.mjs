// Seeded inputs. Each process makes its own copy, which is quicker than sending it one.

const ARRAY_TYPES = { f32: Float32Array, f64: Float64Array, i32: Int32Array, i64: BigInt64Array };

/** Returns a generator of uniform numbers in [0, 1): a Weyl sequence through an integer mixer. */
export function seededRandom(seed) {
  // A typed array keeps the state unboxed; a captured variable would allocate on most steps.
  const state = Int32Array.of(Math.imul(seed, 0x632be5ab));
  return () => {
    state[0] += 0x9e3779b9 | 0;
    let bits = Math.imul(state[0] ^ (state[0] >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

const FILLS = {
  uniform(data, random, { scale = 1 }) {
    for (let i = 0; i < data.length; i++) data[i] = (random() * 2 - 1) * scale;
  },

  positive(data, random) {
    for (let i = 0; i < data.length; i++) data[i] = 0.01 + random();
  },

  symmetric(data, random, { shape: [side] }) {
    for (let row = 0; row < side; row++) {
      for (let column = 0; column <= row; column++)
        data[row * side + column] = data[column * side + row] = random() * 2 - 1;
    }
  },

  indices(data, random, { below }) {
    const element = data instanceof BigInt64Array ? BigInt : Number;
    for (let i = 0; i < data.length; i++) data[i] = element(Math.floor(random() * below));
  },

  ones: (data) => data.fill(1n),

  // One value from each of many narrow intervals, shuffled. With no ties, stable and unstable
  // sorts must give the same indices.
  distinct(data, random) {
    for (let i = 0; i < data.length; i++) {
      const place = Math.floor(random() * (i + 1));
      data[i] = data[place];
      data[place] = ((i + random() * 0.9) / data.length) * 2 - 1;
    }
  },
};

/** The workload's input descriptions, each with its `dtype` and row-major `data`. */
export function makeInputs(workload) {
  return workload.inputs.map((input, position) => {
    const { shape, dtype = 'f32', fill = 'uniform' } = input;
    const data = new ARRAY_TYPES[dtype](shape.reduce((count, size) => count * size));
    FILLS[fill](data, seededRandom(position + 1), input);
    return { ...input, dtype, data };
  });
}
