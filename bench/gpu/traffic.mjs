// Counts what a library asks of WebGPU. Unlike a time, that is the same on any adapter.

import { globals } from 'webgpu';

const MAP_READ = 1;

/** What `work` resolves to, and what it asked for. Uploads include uniforms. */
export async function withTraffic(work) {
  const { GPUBuffer, GPUComputePassEncoder, GPUQueue } = globals;
  const counts = { dispatches: 0, submits: 0, uploadedBytes: 0, downloadedBytes: 0 };
  const restorers = [];
  function observe({ prototype }, method, note) {
    const original = prototype[method];
    prototype[method] = function (...args) {
      note(this, ...args);
      return original.apply(this, args);
    };
    restorers.push(() => (prototype[method] = original));
  }
  observe(GPUComputePassEncoder, 'dispatchWorkgroups', () => counts.dispatches++);
  observe(GPUQueue, 'submit', () => counts.submits++);
  observe(GPUQueue, 'writeBuffer', (_queue, _buffer, _at, data, _from, size) => {
    counts.uploadedBytes +=
      size === undefined ? data.byteLength : size * (data.BYTES_PER_ELEMENT ?? 1);
  });
  observe(GPUBuffer, 'getMappedRange', (buffer, from = 0, size = buffer.size - from) => {
    counts[buffer.usage & MAP_READ ? 'downloadedBytes' : 'uploadedBytes'] += size;
  });
  try {
    return [await work(), counts];
  } finally {
    for (const restore of restorers) restore();
  }
}
