// The driver's part in one run: it places the steps, and starts again if the GPU cannot answer.
import { OpError } from '../base/errors.js';
import type { Cell } from '../engine/cells.js';
import type { GpuShare, Place, SharedRun } from '../engine/devices.js';
import { engine } from '../engine/native.js';
import { Attempt, type Work } from './attempt.js';
import type { KeptData } from './device/kept-data.js';
import type { Program } from './device/program.js';
import { DeviceFault } from './device/queue.js';
import type { Residents } from './device/residents.js';
import type { KnownPlan } from './known-plan.js';
import type { Schedule } from './lowering/schedule.js';
import type { Choice } from './placement/placement.js';
import { readFacts } from './plan.js';
import type { Values } from './shaders/sizes.js';

/** What a share uses of its driver. */
export interface Host {
  readonly residents: Residents;
  readonly kept: Map<number, KeptData>;
  /** The shares that have not ended. */
  readonly shares: Set<Share>;
  planOf(operation: string, run: number): KnownPlan;
  programFor(schedule: Schedule): Program;
  /** Drops all that a fault may have left invalid. */
  recover(): void;
}

export const withRefusals = (places: Place[], schedule: Schedule | undefined): Place[] =>
  places.map((place, step) => {
    const why = schedule?.refusals.get(step);
    return why ? { onGpu: false, why } : place;
  });

export class Share implements GpuShare {
  /** If so, its time says little. */
  hasOverlapped = false;
  private readonly start = performance.now();
  private readonly known: KnownPlan;
  private readonly facts: Values;
  private readonly choice: Choice;
  private work: Work | undefined;
  private attempt: Attempt | undefined;
  private otherMilliseconds = 0;

  constructor(
    private readonly host: Host,
    private readonly shared: SharedRun,
  ) {
    const { operation, run, insists, keeps } = shared;
    this.known = host.planOf(operation, run);
    this.facts = readFacts(operation, run);
    this.choice = this.known.placer.choose(this.facts, insists, keeps);
    for (const other of host.shares) other.hasOverlapped = this.hasOverlapped = true;
    host.shares.add(this);
  }

  async run(): Promise<boolean> {
    const { host, shared, known } = this;
    const { onGpu } = this.choice;
    if (!onGpu.includes(true)) return false;
    const [schedule, values] = known.scheduleFor(this.facts, { ...shared, onGpu });
    this.work = { shared, known, schedule, values };
    if (schedule.segments.length === 0) return false;
    engine().native.Runs.keepArguments(shared.run);
    const { residents } = host;
    if (residents.isOverBudget) await residents.evictUntil(() => !residents.isOverBudget);
    let outcome = await this.tryOnce(this.work);
    if (outcome instanceof DeviceFault && outcome.isOutOfMemory) {
      await residents.makeAllRoom();
      outcome = await this.tryOnce(this.work);
    }
    if (outcome instanceof DeviceFault && shared.insists) throw outcome.asError(shared.operation);
    return outcome === true;
  }

  places(): Place[] {
    return withRefusals(this.choice.places(), this.work?.schedule).map((place, step) => {
      if (!place.onGpu) return place;
      if (!this.attempt) return { onGpu: false, why: 'the GPU handed the run back' };
      return { ...place, ms: this.attempt.times[step] };
    });
  }

  finish(cells: Cell[]): void {
    this.attempt?.handOver(cells);
    const elapsed = performance.now() - this.start - this.otherMilliseconds;
    this.choice.note(this.hasOverlapped ? NaN : Math.max(elapsed, 0.001));
  }

  release(): void {
    this.attempt?.release();
    this.host.shares.delete(this);
  }

  /** Unless it gives true, the run is back at its start. Caches are filled only at the end. */
  private async tryOnce(work: Work): Promise<boolean | DeviceFault> {
    const { host, shared } = this;
    const attempt = new Attempt(work, host.programFor(work.schedule), host.residents, host.kept);
    this.attempt = attempt;
    const outcome = await attempt.run().catch((error: unknown) => {
      if (error instanceof DeviceFault) return error;
      // One of the CPU's steps may have failed on the GPU's rounding, or ahead of an earlier check.
      const isOfAStep =
        error instanceof OpError && !['Aborted', 'DeviceUnavailable'].includes(error.code);
      if (isOfAStep) return false;
      throw error;
    });
    this.otherMilliseconds += attempt.otherMilliseconds;
    if (outcome === true) return outcome;
    attempt.release();
    this.attempt = undefined;
    if (outcome instanceof DeviceFault) host.recover();
    engine().native.Runs.restart(shared.run);
    return outcome;
  }
}
