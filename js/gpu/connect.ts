// Finds a device and puts it to use. This folder is loaded only by `initGpu`.
import { devices } from '../engine/devices.js';
import { isNode } from '../engine/platform.js';
import { messageOf } from '../base/errors.js';
import { calibrate } from './calibrate.js';
import { Queue } from './device/queue.js';
import { Driver } from './driver.js';

// Shaders count bytes in i32, and larger allocations fail more often than they help.
const LARGEST_PAGE_BYTES = 2 ** 30;
const MOST_BINDINGS = 32;

let nodeGpu: GPU | undefined;

async function defaultGpu(): Promise<GPU> {
  const own = (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu ?? nodeGpu;
  if (own) return own;
  if (!isNode) throw new Error('this browser has no WebGPU, or the page is not a secure context');
  const name = 'webgpu';
  const dawn = (await import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(
    (cause: unknown) => {
      throw new Error(`Node needs "npm install webgpu" (${messageOf(cause)})`);
    },
  )) as { create(flags: string[]): GPU };
  return (nodeGpu = dawn.create([]));
}

async function open(source: GPU, allowSoftware: boolean): Promise<Driver> {
  const adapter = await source.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('WebGPU found no adapter');
  const { vendor, architecture, device: model, description, isFallbackAdapter } = adapter.info;
  const name =
    [vendor, architecture, model, description].filter(Boolean).join(', ') || 'an unnamed adapter';
  if (
    !allowSoftware &&
    (isFallbackAdapter || /swiftshader|llvmpipe|lavapipe|basic render|software/i.test(name))
  ) {
    throw new Error(`${name} is a software adapter; pass allowSoftware to use it`);
  }
  const {
    maxBufferSize,
    maxStorageBufferBindingSize,
    maxStorageBuffersPerShaderStage,
    maxComputeWorkgroupsPerDimension,
  } = adapter.limits;
  const wanted = {
    maxBufferSize,
    maxStorageBufferBindingSize,
    maxStorageBuffersPerShaderStage,
    maxComputeWorkgroupsPerDimension,
  };
  const device = await adapter.requestDevice({ requiredLimits: wanted });
  const limit = (key: keyof typeof wanted, most: number): number =>
    Math.min(wanted[key], device.limits[key], most);
  const pageBytes = Math.floor(limit('maxBufferSize', LARGEST_PAGE_BYTES) / 256) * 256;
  const limits = {
    bindingBytes: Math.floor(limit('maxStorageBufferBindingSize', pageBytes) / 16) * 16,
    bindings: limit('maxStorageBuffersPerShaderStage', MOST_BINDINGS) - 1, // one is for doubts
    workgroups: limit('maxComputeWorkgroupsPerDimension', 65535),
  };
  return new Driver(source, new Queue(device, limits, pageBytes), name);
}

async function connectNow(given: GPU | undefined, allowSoftware: boolean): Promise<boolean> {
  const current = devices.gpu as Driver | undefined;
  if (current && (given === undefined || given === current.source)) return true;
  let driver: Driver | undefined;
  try {
    devices.gpu = driver = await open(given ?? (await defaultGpu()), allowSoftware);
    await current?.retire();
    const counters = { ...devices.counters };
    driver.rates = await calibrate(driver.residents.queue.limits.bindingBytes);
    devices.counters = { ...counters, gpuLiveBytes: devices.counters.gpuLiveBytes };
  } catch (error) {
    driver?.close(messageOf(error));
    devices.whyNoGpu = messageOf(error);
  }
  return devices.gpu !== undefined;
}

let connecting = Promise.resolve(false);

/** Calls take turns, so that two never open a device each. */
export function connect(given: GPU | undefined, allowSoftware: boolean): Promise<boolean> {
  return (connecting = connecting.then(() => connectNow(given, allowSoftware)));
}
