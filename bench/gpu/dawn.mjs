// WebGPU in Node, from the `webgpu` package.

import { create, globals } from 'webgpu';

const SOFTWARE_NAMES = /swiftshader|llvmpipe|lavapipe|basic render|software/i;

// Dawn shuts down when this object is collected, even under a device that is in use.
export const gpu = create([]);

/** Provides what a page has, since the peers look for nothing else. */
export function exposeAsInBrowser() {
  Object.assign(globalThis, globals);
  // Node 20 has no navigator, and jax-js reads its user agent.
  globalThis.navigator ??= { userAgent: 'Node.js' };
  navigator.gpu = gpu;
}

/** Describes the adapter that each library gets, since all ask for high performance. */
export async function describeAdapter() {
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('WebGPU found no adapter. On Linux it needs a Vulkan driver');
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  const name = [vendor, architecture, device, description].filter(Boolean).join(', ');
  return {
    name,
    isSoftware: isFallbackAdapter || SOFTWARE_NAMES.test(name),
    features: [...adapter.features].sort(),
  };
}
