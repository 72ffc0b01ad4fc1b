// One device, and all that is remembered between its runs.
import { devices, type GpuDriver, type Place, type SharedRun } from '../engine/devices.js';
import { engine } from '../engine/native.js';
import type { KeptData } from './device/kept-data.js';
import { Pipelines, Program } from './device/program.js';
import type { Queue } from './device/queue.js';
import { Residents } from './device/residents.js';
import { KnownPlan } from './known-plan.js';
import type { Schedule } from './lowering/schedule.js';
import type { Rates } from './placement/costs.js';
import { Requests, type Circumstances } from './placement/placement.js';
import { readFacts, readPlan } from './plan.js';
import { Share, withRefusals, type Host } from './share.js';

const MOST_PLANS = 256;

export class Driver implements GpuDriver, Host, Circumstances {
  rates: Rates | undefined;
  readonly uploads = new Requests<number>();
  readonly shaders = new Requests<string>();
  readonly experience: Circumstances['experience'] = new Map();
  readonly residents: Residents;
  readonly kept = new Map<number, KeptData>();
  readonly shares = new Set<Share>();
  private readonly pipelines: Pipelines;
  // By serial number, the longest unused first.
  private readonly plans = new Map<number, KnownPlan>();
  private programs = new WeakMap<Schedule, Program>();
  private isTidyingSoon = false;

  constructor(
    /** Kept, since the device lives only as long as this does. */
    readonly source: GPU,
    private readonly queue: Queue,
    readonly description: string,
  ) {
    this.residents = new Residents(queue);
    this.pipelines = new Pipelines(queue.device);
    void queue.device.lost.then(({ message }) =>
      this.close(`the device was lost (${message}); initGpu() may find another`),
    );
  }

  close(why: string): void {
    if (this.queue.whyLost !== undefined) return;
    this.queue.whyLost = why;
    this.queue.memory.close();
    this.queue.device.destroy();
    if (devices.gpu !== this) return;
    devices.gpu = undefined;
    devices.whyNoGpu = why;
  }

  /** Closes it once no run is using it, and the host has all that was kept there. */
  async retire(): Promise<void> {
    while (this.shares.size > 0) await new Promise((resolve) => setTimeout(resolve, 1));
    await this.residents.evictUntil(() => false);
    this.close('another device has replaced it');
  }

  forget(storage: number): void {
    this.uploads.delete(storage);
    const [copy, kept] = [this.residents.copies.get(storage), this.kept.get(storage)];
    void copy?.evict();
    kept?.forget();
    if (!(copy ?? kept) || this.isTidyingSoon) return;
    this.isTidyingSoon = true;
    queueMicrotask(() => {
      this.isTidyingSoon = false;
      this.residents.tidy();
    });
  }

  share(run: SharedRun): Share {
    return new Share(this, run);
  }

  place({ operation, run, insists, keeps }: Parameters<GpuDriver['place']>[0]): Place[] {
    const known = this.planOf(operation, run);
    const facts = readFacts(operation, run);
    const { onGpu, places } = known.placer.choose(facts, insists, keeps);
    const canLower = onGpu.includes(true) && !facts.some(Number.isNaN);
    return withRefusals(
      places(),
      canLower ? known.scheduleFor(facts, { onGpu, keeps, isTimed: false })[0] : undefined,
    );
  }

  whereIs(storage: number): 'host' | 'device' | 'both' {
    if (this.kept.get(storage)?.held) return 'device';
    return this.residents.copies.has(storage) ? 'both' : 'host';
  }

  planOf(operation: string, run: number): KnownPlan {
    const serial = engine().native.Runs.serialOfPlan(run);
    const known =
      this.plans.get(serial) ?? new KnownPlan(readPlan(operation, run), this.queue.limits, this);
    this.plans.delete(serial);
    this.plans.set(serial, known);
    if (this.plans.size > MOST_PLANS) this.plans.delete(this.plans.keys().next().value as number);
    return known;
  }

  programFor(schedule: Schedule): Program {
    const program =
      this.programs.get(schedule) ?? new Program(this.queue, this.pipelines, schedule);
    this.programs.set(schedule, program);
    return program;
  }

  recover(): void {
    this.programs = new WeakMap();
    this.residents.dropCopies();
    this.queue.memory.trim(0);
  }
}
