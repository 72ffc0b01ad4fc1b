// Seeded routines at random sizes, dtypes and strides, on whole numbers, against the CPU.
import { assertSame, wholeNumbers } from './compare.mjs';

function sourceOf(lib, seed) {
  const draws = lib.rng(seed).uniform([200]).toArray();
  const upTo = (most) => 1 + Math.floor(draws.pop() * most);
  const oneOf = (...choices) => choices[upTo(choices.length) - 1];
  /** Plain, or stored transposed, reversed or inside something larger. */
  function array(shape, dtype = 'f32') {
    const stored = (sizes) => wholeNumbers(lib, sizes, dtype, upTo(99));
    return oneOf(
      () => stored(shape),
      () => stored(shape.toReversed()).transpose(),
      () => stored(shape).flip(-1),
      () => stored(shape.map((size) => size + 1)).slice(...shape.map(() => '1:')),
    )();
  }
  const indices = (shape, low, high) =>
    lib
      .rng(upTo(99))
      .integers(shape, { low, high, dtype: oneOf('i32', 'i64') })
      .materialize();
  const withGradients = (result, inputs) => [
    result,
    ...lib.grad(result.mul(array(result.shape)).sum(), inputs),
  ];
  return { upTo, oneOf, array, indices, withGradients };
}

const KINDS = {
  product({ upTo, oneOf, array }) {
    const [m, k, n] = [oneOf(upTo(4), upTo(90)), upTo(150), oneOf(upTo(4), upTo(90))];
    const b = array([k, n], oneOf('f32', 'f16', 'i8'));
    return [
      array([upTo(3), m, k])
        .matmul(oneOf(b, b.packed()))
        .add(array([n]))
        .relu(),
    ];
  },
  convolution({ upTo, oneOf, array, withGradients }) {
    const [groups, channels] = [upTo(4), oneOf(1, 3, 4)];
    const images = array([upTo(2), 6 + upTo(14), 6 + upTo(14), groups * channels]);
    const kernel = array([upTo(3), upTo(3), channels, groups * oneOf(1, upTo(12))]);
    const options = {
      groups,
      stride: [upTo(3), upTo(2)],
      dilation: upTo(2),
      padding: oneOf('same', 0, 2),
    };
    return withGradients(images.conv2d(kernel, options), [images, kernel]);
  },
  pool({ upTo, oneOf, array, withGradients }) {
    const images = array([upTo(2), 4 + upTo(20), 4 + upTo(20), upTo(9)]);
    const options = { stride: [upTo(4), upTo(3)], padding: oneOf('same', 0, 1) };
    return withGradients(images.maxPool2d([1 + upTo(3), 1 + upTo(2)], options), [images]);
  },
  ordering({ upTo, oneOf, array }) {
    const x = array([upTo(12), oneOf(upTo(20), upTo(700))], oneOf('f32', 'i64', 'u8', 'f64'));
    const axis = upTo(2) - 1;
    return [
      x.argsort(axis),
      ...x.topkWithIndices(upTo(x.shape[1])),
      x.cumsum(axis),
      x.argmin(axis),
    ];
  },
  windows({ upTo, oneOf, array, indices }) {
    const dtype = oneOf('f32', 'i16', 'i64');
    const x = array([8 + upTo(80), 8 + upTo(40)], dtype);
    const [count, height, width] = [oneOf(upTo(5), upTo(400)), upTo(3), upTo(8)];
    const starts = indices([count, 2], -3, 60);
    const gathered = x.gather(starts, {
      offsetDims: [1, 2],
      collapsedSliceDims: [],
      startIndexMap: [0, 1],
      indexVectorDim: 1,
      sliceSizes: [height, width],
    });
    const spec = {
      updateWindowDims: [1, 2],
      insertedWindowDims: [],
      scatterDimsToOperandDims: [0, 1],
      indexVectorDim: 1,
    };
    return [
      gathered,
      x.scatter(starts, array([count, height, width], dtype), spec, {
        combine: oneOf('set', 'add', 'max'),
      }),
    ];
  },
  rows({ upTo, oneOf, array, indices }) {
    const x = array([upTo(60), upTo(9), upTo(20)], oneOf('f32', 'u8', 'f64'));
    const axis = upTo(3) - 1;
    const places = indices([upTo(40)], -x.shape[axis], x.shape[axis]);
    const taken = x.take(places, axis);
    const index = [...Array(axis).fill(null), places];
    return [
      x.withAt(index, array(taken.shape, x.dtype)),
      taken.pad(upTo(2), { mode: oneOf('constant', 'edge') }),
    ];
  },
};

export async function checkRandomPrograms(lib, firstSeed, count) {
  const kinds = Object.entries(KINDS);
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const [name, make] = kinds[seed % kinds.length];
    const roots = make(sourceOf(lib, seed));
    const results = await lib.materializeAsync(roots, { device: 'gpu' });
    // Ties in a pool share its gradient in thirds.
    lib
      .materialize(roots)
      .forEach((expected, at) =>
        assertSame(
          `${name} ${seed}, root ${at}`,
          results[at],
          expected,
          name === 'pool' ? 1e-6 : 0,
        ),
      );
  }
}
