// What the driver remembers of one of the engine's plans.
import { devices } from '../engine/devices.js';
import { buildSchedule, type Request, type Schedule } from './lowering/schedule.js';
import { Placer, type Circumstances } from './placement/placement.js';
import type { WholePlan } from './plan.js';
import type { Limits } from './shaders/box.js';
import type { Values } from './shaders/sizes.js';

const MOST_SCHEDULES = 16;

export class KnownPlan {
  readonly placer: Placer;
  // The most recently used first.
  private readonly schedules: [key: string, Schedule][] = [];

  constructor(
    readonly plan: WholePlan,
    private readonly limits: Limits,
    device: Circumstances,
  ) {
    this.placer = new Placer(plan, device);
  }

  scheduleFor(facts: Values, request: Request): [Schedule, Values] {
    const wanted = [request.keeps, request.isTimed, ...request.onGpu].map(Number).join('');
    for (const [at, [key, known]] of this.schedules.entries()) {
      const values = key === wanted && known.sheet.evaluate(facts);
      if (!values) continue;
      this.schedules.unshift(...this.schedules.splice(at, 1));
      return [known, values];
    }
    const schedule = buildSchedule(this.plan, facts, this.limits, request);
    devices.counters.gpuSchedulesBuilt++;
    if (this.schedules.unshift([wanted, schedule]) > MOST_SCHEDULES) this.schedules.pop();
    return [schedule, schedule.sheet.evaluate(facts) as Values];
  }
}
