// Workloads hold images with their channels last. A library that wants them first gets them so, and
// has its result moved back, both outside its time.

function permuted({ data, shape, ...rest }, axes) {
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
  const sizes = axes.map((axis) => shape[axis]);
  const moved = data.map((_, position) => {
    let offset = 0;
    for (let i = axes.length - 1; i >= 0; position = Math.floor(position / sizes[i--]))
      offset += (position % sizes[i]) * strides[axes[i]];
    return data[offset];
  });
  return { ...rest, data: moved, shape: sizes };
}

export const withChannelsFirst = (prepare) => async (workload, inputs) => {
  if (workload.needs !== 'convolve') return prepare(workload, inputs);
  const [images, kernel] = inputs;
  const prepared = await prepare(workload, [
    permuted(images, [0, 3, 1, 2]),
    permuted(kernel, [3, 2, 0, 1]),
  ]);
  const read = async () => (await prepared.read()).map((output) => permuted(output, [0, 2, 3, 1]));
  return { ...prepared, read };
};
