/** Most workloads have one output; top-k has two. */
export function listOutputs(result) {
  return Array.isArray(result) ? result : [result];
}

export function disposeAll(tensors) {
  for (const tensor of tensors) tensor.dispose();
}

/** Each output as `{ shape, data }`. The reads overlap, where they are asynchronous. */
export function readAll(outputs) {
  return Promise.all(
    outputs.map(async (output) => ({ shape: output.shape, data: await output.data() })),
  );
}
