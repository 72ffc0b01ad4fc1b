import { availableParallelism, cpus } from 'node:os';

export function describeCpu() {
  return { model: cpus()[0]?.model.trim() ?? 'unknown CPU', cores: availableParallelism() };
}
