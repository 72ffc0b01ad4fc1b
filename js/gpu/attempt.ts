// One attempt at a run, in which the GPU and the CPU take turns.
import { throwIfAborted } from '../base/arguments.js';
import { partDType } from '../base/dtype.js';
import type { Cell } from '../engine/cells.js';
import { devices, type SharedRun } from '../engine/devices.js';
import { checked } from '../engine/exchange.js';
import { engine, heapBytes } from '../engine/native.js';
import { KeptData } from './device/kept-data.js';
import { Playback } from './device/playback.js';
import type { Program } from './device/program.js';
import { DeviceFault, type Sink } from './device/queue.js';
import type { Residents } from './device/residents.js';
import { allFinite } from './finite.js';
import type { KnownPlan } from './known-plan.js';
import type { Schedule, Segment, Turn } from './lowering/schedule.js';
import { bytesIn, countIn, Fact } from './plan.js';
import type { Buffer } from './shaders/access.js';
import { valueIn, type Values } from './shaders/sizes.js';
import { Doubt } from './wgsl/doubts.js';

const ALL_STEPS = 2 ** 31 - 1;

export interface Work {
  shared: SharedRun;
  known: KnownPlan;
  schedule: Schedule;
  values: Values;
}

export class Attempt {
  /** What the CPU's steps and the compiler have taken. */
  otherMilliseconds = 0;
  /** Of each step, if the run is timed. */
  readonly times: number[] = [];
  private readonly playback: Playback;
  private readonly storagesRead = new Map<number, number>();

  constructor(
    private readonly work: Work,
    private readonly program: Program,
    private readonly residents: Residents,
    private readonly kept: Map<number, KeptData>,
  ) {
    const { schedule, values } = work;
    const logBytes = valueIn(values, schedule.logBytes);
    this.playback = new Playback(residents, program, values, logBytes, (buffer) =>
      this.sinkFor(buffer),
    );
    this.playback.faults.push(program.fault);
  }

  /** Resolves to whether its results stand. If not, the CPU may have better ones. */
  async run(): Promise<boolean> {
    const { shared, schedule } = this.work;
    for (const id of schedule.hostArguments) {
      const remote = this.cellOf(id)?.remote;
      if (remote) await remote.bringBack(shared.operation);
      shared.admit(id);
    }
    for (const segment of schedule.segments) {
      for (const turn of segment.turns) await this.takeTurn(turn);
      if (!(await this.submit(segment))) return false;
    }
    await this.aside(() => shared.runOnCpu(ALL_STEPS));
    // The GPU's rounding can take a later step out of its domain, as it can a cosine past 1.
    return shared.insists || schedule.lateResults.every((id) => this.isFinite(id));
  }

  /** Gives each root that is still on the device to its cell. */
  handOver(cells: Cell[]): void {
    const { buffers, versions } = this.playback;
    this.work.known.plan.roots.forEach((id, root) => {
      const [held, successor] = [buffers.get(id), versions.get(id)];
      if (!held || cells[root].remote) return;
      if (successor) successor.holders++;
      (successor ?? new KeptData(this.residents, this.kept, held.share())).attach(cells[root]);
    });
  }

  release(): void {
    this.playback.release();
    this.residents.tidy([...this.storagesRead.values()].reduce((sum, bytes) => sum + bytes, 0));
  }

  private async aside(work: () => Promise<unknown>): Promise<void> {
    const start = performance.now();
    await work();
    this.otherMilliseconds += performance.now() - start;
  }

  private async takeTurn({ firstStep, endStep, uploads }: Turn): Promise<void> {
    const { operation, run, runOnCpu } = this.work.shared;
    await this.aside(() => runOnCpu(firstStep));
    for (const buffer of uploads) {
      if (this.holdResident(buffer)) continue;
      await this.cellOf(buffer.id)?.remote?.bringBack(operation);
      this.upload(buffer);
    }
    checked(operation, engine().native.Runs.skipTo(run, endStep));
  }

  private async submit({ turns, commands }: Segment): Promise<boolean> {
    const { operation, run, insists, signal, report } = this.work.shared;
    const heeded = Doubt.Unanswered | (insists ? 0 : Doubt.OutOfRange);
    await this.aside(() =>
      this.program.compiled.catch((error: unknown) => Promise.reject(DeviceFault.from(error))),
    );
    throwIfAborted(operation, signal);
    const start = performance.now();
    for await (const doubts of this.playback.play(commands)) {
      throwIfAborted(operation, signal);
      if (doubts & heeded) return false;
    }
    this.times[turns[0].firstStep] = performance.now() - start;
    report(checked(operation, engine().native.Runs.skipTo(run, 0)));
    return true;
  }

  /** Undefined unless the buffer is an argument. */
  private factOf(id: number, fact: Fact): number | undefined {
    const at = this.work.known.placer.factsOf.get(id);
    return at === undefined ? at : this.work.values[at + fact];
  }

  private cellOf(id: number): Cell | undefined {
    return this.work.shared.cells.get(this.factOf(id, Fact.Storage) ?? 0);
  }

  private holdResident({ id, bytes }: Buffer): boolean {
    const storage = this.factOf(id, Fact.Storage);
    if (storage === undefined) return false;
    this.storagesRead.set(storage, valueIn(this.work.values, bytes));
    const kept = this.kept.get(storage);
    const resident = kept ?? this.residents.copies.get(storage);
    if (!resident?.held) return false;
    this.residents.touch(resident);
    this.playback.buffers.set(id, resident.held.share());
    if (kept) this.playback.versions.set(id, kept);
    return true;
  }

  private upload({ id, bytes }: Buffer): void {
    const { queue } = this.residents;
    const storage = this.factOf(id, Fact.Storage);
    if (storage !== undefined) this.work.shared.admit(id);
    const data = this.hostBytes(
      id,
      valueIn(this.work.values, bytes),
      this.factOf(id, Fact.ByteOffset),
    );
    const copy = (): void => {
      const held = queue.memory.upload(data);
      this.playback.buffers.set(id, held);
      if (storage !== undefined) this.residents.addCopy(storage, held.share());
    };
    try {
      this.playback.faults.push(queue.watch(copy));
    } catch (error) {
      throw DeviceFault.from(error);
    }
  }

  private hostBytes(id: number, length: number, offset = 0): Uint8Array {
    const { operation, run } = this.work.shared;
    return heapBytes(checked(operation, engine().native.Runs.addressOf(run, id)) - offset, length);
  }

  private sinkFor({ id, bytes }: Buffer): Sink {
    return (piece, offset) => {
      this.hostBytes(id, valueIn(this.work.values, bytes)).set(piece, offset);
      devices.counters.gpuDownloadedBytes += piece.length;
    };
  }

  private isFinite(id: number): boolean {
    const [dtype, shape] = this.work.known.plan.buffers[id];
    const bytes = bytesIn(dtype) * countIn(this.work.values, shape);
    return allFinite(this.hostBytes(id, bytes), partDType(dtype));
  }
}
