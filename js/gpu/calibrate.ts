// Times a few small jobs on both devices, for 'auto' to weigh work against transfers.
import { ones } from '../ops/creation.js';
import type { Device } from '../engine/devices.js';
import { materializeAllAsync, type Runnable, type Tensor } from '../values/classes.js';
import type { Rates } from './placement/costs.js';

// A job that takes this long is measured well enough, and a larger one would only delay start-up.
const ENOUGH_MILLISECONDS = 3;
const DISPATCHES_TIMED = 32;

async function timeOnce(job: Runnable | Runnable[], device: Device): Promise<number> {
  const start = performance.now();
  for (const result of await materializeAllAsync([job].flat(), { device })) result.dispose();
  return performance.now() - start;
}

// The first run also compiles and uploads.
async function time(job: Runnable | Runnable[], device: Device): Promise<number> {
  await timeOnce(job, device);
  return Math.min(await timeOnce(job, device), await timeOnce(job, device));
}

/** The inputs are kept within one binding, so that splitting does not count against the device. */
export async function calibrate(bindingBytes: number): Promise<Rates> {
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
    const sums = Array.from({ length: DISPATCHES_TIMED + 1 }, () => keep(filled([4]).sum()));
    const roundTrip = await time(sums[0], 'gpu');
    const dispatch = Math.max(((await time(sums, 'gpu')) - roundTrip) / DISPATCHES_TIMED, 0.002);
    const shader = Math.max(
      (await timeOnce(keep(keep(filled([4]).exp()).max()), 'gpu')) - roundTrip,
      0,
    );
    const vector = filled([Math.min(2 ** 19, Math.floor(bindingBytes / 8))]);
    const side = Math.min(256, Math.floor(Math.sqrt(vector.size)));
    const matrix = filled([side, side]);
    const ratesOn = async (device: Device, overhead: number): Promise<[number, number]> => [
      await costOfUnit(device, overhead, side ** 3, (count) =>
        keep(repeated(matrix, count).matmul(matrix)).sum(),
      ),
      await costOfUnit(device, overhead, vector.size, (count) => repeated(vector, count).sum()),
    ];
    const [cpu, gpu] = [await ratesOn('cpu', 0), await ratesOn('gpu', roundTrip)];
    const bytes = 4 * vector.size;
    const resident = await time(keep(vector.sum()), 'gpu');
    const upload = (await timeOnce(keep(filled([vector.size]).sum()), 'gpu')) - resident;
    const download = (await time(keep(vector.neg()), 'gpu')) - resident;
    // Neither can beat a copy in memory, whatever noise suggests.
    const perByte = (milliseconds: number): number => Math.max(milliseconds / bytes, 5e-8);
    const [uploadedByte, downloadedByte] = [upload, download].map(perByte);
    return { cpu, gpu, dispatch, roundTrip, uploadedByte, downloadedByte, shader };
  } finally {
    for (const value of made) value.dispose();
  }
}
