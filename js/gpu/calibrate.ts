// Times a few small jobs on both devices, for 'auto' to weigh work against transfers.
import { ones } from '../ops/creation.js';
import type { Device } from '../engine/devices.js';
import { checked } from '../engine/exchange.js';
import { send } from '../engine/sending.js';
import { engine } from '../engine/native.js';
import type { Runnable, Tensor } from '../values/classes.js';

// A job that takes this long is measured well enough, and a larger one would only delay start-up.
const ENOUGH_MILLISECONDS = 3;

async function timeOnce(job: Runnable, device: Device): Promise<number> {
  const start = performance.now();
  (await job.materializeAsync({ device })).dispose();
  return performance.now() - start;
}

// The first run also compiles and uploads.
async function time(job: Runnable, device: Device): Promise<number> {
  await timeOnce(job, device);
  return Math.min(await timeOnce(job, device), await timeOnce(job, device));
}

/** The inputs are kept within one binding, so that splitting does not count against the device. */
export async function calibrate(bindingBytes: number): Promise<void> {
  const made: Runnable[] = [];
  const keep = <T extends Runnable>(value: T): T => (made.push(value), value);
  const filled = (shape: number[]): Tensor =>
    keep(keep(ones(shape, { dtype: 'f32' })).materialize());
  // Repeating one small input gives a lot of work for little data.
  const repeated = (input: Tensor, count: number): Runnable =>
    keep(input.broadcast([count, ...input.shape]));

  async function costOfUnit(
    device: Device,
    overhead: number,
    unitsEach: number,
    jobOf: (count: number) => Runnable,
  ): Promise<number> {
    for (let count = 1; ; count *= 8) {
      const elapsed = (await time(keep(jobOf(count)), device)) - overhead;
      if (elapsed >= ENOUGH_MILLISECONDS || count >= 512)
        return Math.max(elapsed, 0.01) / (count * unitsEach);
    }
  }

  try {
    const roundTrip = await time(keep(filled([4]).sum()), 'gpu');
    const vector = filled([Math.min(2 ** 19, Math.floor(bindingBytes / 8))]);
    const side = Math.min(256, Math.floor(Math.sqrt(vector.size)));
    const matrix = filled([side, side]);
    const costs = [];
    for (const [device, overhead] of [['cpu', 0] as const, ['gpu', roundTrip] as const]) {
      costs.push(
        await costOfUnit(device, overhead, side ** 3, (count) =>
          keep(repeated(matrix, count).matmul(matrix)).sum(),
        ),
      );
      costs.push(
        await costOfUnit(device, overhead, vector.size, (count) => repeated(vector, count).sum()),
      );
    }
    const bytes = 4 * vector.size;
    const resident = await time(keep(vector.sum()), 'gpu');
    const upload = (await timeOnce(keep(filled([vector.size]).sum()), 'gpu')) - resident;
    const download = (await time(keep(vector.neg()), 'gpu')) - resident;
    // Neither can beat a copy in memory, whatever noise suggests.
    const perByte = (milliseconds: number): number => Math.max(milliseconds / bytes, 5e-8);
    send('initGpu', [...costs, roundTrip, perByte(upload), perByte(download)]);
    checked('initGpu', engine().native.Device.setCosts());
  } finally {
    for (const value of made) value.dispose();
  }
}
