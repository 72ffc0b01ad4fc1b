/** Most workloads have one output; top-k has two. */
export function listOutputs(result) {
  return Array.isArray(result) ? result : [result];
}

export function disposeAll(tensors) {
  for (const tensor of tensors) tensor.dispose();
}
