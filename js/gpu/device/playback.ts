// Follows a schedule's commands for one run, and holds that run's buffers on the device.
import { LOG, type Assign, type Command, type Loop } from '../lowering/commands.js';
import type { Buffer } from '../shaders/access.js';
import type { Dispatch } from '../shaders/shader.js';
import { valueIn, type Values } from '../shaders/sizes.js';
import { UndoLog, type KeptData } from './kept-data.js';
import type { Held } from './memory.js';
import type { Program } from './program.js';
import type { Batch, DeviceFault, Sink } from './queue.js';
import type { Residents } from './residents.js';

// A long loop is cut into submits of about this many elements' work, so that it can be aborted.
const WORK_OF_A_SUBMIT = 2 ** 32;
const WORK_OF_A_DISPATCH = 2 ** 20;
// The most steps that a loop takes between two looks at its test.
const MOST_UNTESTED = 64;

/** It stops wherever the commands so far must be submitted and waited for. */
type Recording<T = void> = Generator<undefined, T>;

export class Playback {
  readonly buffers = new Map<number, Held>();
  /** The kept data that a buffer is, if any. This run holds those that it has made. */
  readonly versions = new Map<number, KeptData>();
  /** Of work outside a submit, which the next one relies on. */
  readonly faults: Promise<DeviceFault | undefined>[] = [];
  private readonly successors: KeptData[] = [];
  private batch!: Batch;
  private log: UndoLog | undefined;
  private work = 0;

  constructor(
    private readonly residents: Residents,
    private readonly program: Program,
    private readonly values: Values,
    private readonly logBytes: number,
    private readonly sinkFor: (buffer: Buffer) => Sink,
  ) {}

  /** Gives the `Doubt`s of each submit. */
  async *play(commands: Command[]): AsyncGenerator<number> {
    const recording = this.record(commands);
    for (let isDone = false; !isDone;) {
      const faults = this.faults.splice(0);
      yield await this.residents.queue.submit((batch) => {
        [this.batch, this.log, this.work] = [batch, undefined, 0];
        this.program.setUniforms(this.values);
        isDone = recording.next().done ?? false;
        faults.push(...this.faults.splice(0));
      }, faults);
    }
  }

  release(): void {
    for (const id of this.buffers.keys()) this.drop(id);
    for (const successor of this.successors.splice(0)) successor.release();
  }

  private *record(commands: Command[]): Recording {
    for (const command of commands) {
      switch (command.kind) {
        case 'dispatch':
          this.dispatch(command);
          break;
        case 'release':
          this.drop(command.buffer.id);
          break;
        case 'assign':
          this.assign(command);
          break;
        case 'move':
          this.drop(command.to.id);
          this.buffers.set(command.to.id, this.heldFor(command.from).share());
          this.drop(command.from.id);
          break;
        case 'download':
          this.batch.read(this.heldFor(command.buffer), this.sinkFor(command.buffer));
          break;
        case 'loop':
          yield* this.repeat(command);
      }
    }
  }

  private drop(id: number): void {
    this.buffers.get(id)?.release();
    this.buffers.delete(id);
  }

  /** A buffer gets its memory when it is first used. */
  private heldFor({ id, bytes }: Buffer): Held {
    let held = id === LOG ? this.log?.held : this.buffers.get(id);
    if (held) return held;
    const { lastPages } = this.program;
    held = this.residents.queue.memory.allocate(valueIn(this.values, bytes), lastPages.get(id));
    lastPages.set(id, held.pages);
    this.buffers.set(id, held);
    return held;
  }

  private dispatch(dispatch: Dispatch): void {
    this.program.record(
      this.batch,
      dispatch,
      this.values,
      dispatch.windows.map(({ buffer }) => this.heldFor(buffer)),
    );
    this.work += WORK_OF_A_DISPATCH + valueIn(this.values, dispatch.work);
  }

  private assign({ base, output, undo, isLastUse }: Assign): void {
    const [held, kept] = [this.heldFor(base), this.versions.get(base.id)];
    const [offset, bytes] = [undo?.offset, undo?.bytes].map((size) =>
      valueIn(this.values, size ?? 0),
    );
    // The kept data is one holder, and this buffer the other.
    const patches =
      undo && kept?.held === held && held.holders === 2 && kept.isWorthPatching(bytes);
    if (!isLastUse || !(patches || held.holders === 1))
      return this.batch.copy(held, this.heldFor(output));
    if (patches) {
      if (!this.log)
        this.faults.push((this.log = new UndoLog(this.residents, this.logBytes)).fault);
      const successor = kept.yieldTo(this.log, offset, bytes);
      this.successors.push(successor);
      this.versions.set(output.id, successor);
      for (const dispatch of undo.dispatches) this.dispatch(dispatch);
    }
    this.buffers.set(output.id, held.share());
  }

  private *read(buffer: Buffer): Recording<Uint8Array> {
    let bytes = new Uint8Array();
    this.batch.read(this.heldFor(buffer), (piece) => (bytes = piece.slice()));
    yield;
    return bytes;
  }

  private *repeat({ count, body, stopped }: Loop): Recording {
    const most =
      typeof count === 'object' && 'id' in count
        ? new Int32Array((yield* this.read(count)).buffer)[0]
        : valueIn(this.values, count) | 0;
    for (let step = 1, testAt = 1; step <= most; step++) {
      yield* this.record(body);
      const isLong = this.work >= WORK_OF_A_SUBMIT;
      if (step === most || !(isLong || (stopped && step >= testAt))) continue;
      if (!stopped) yield;
      else if ((yield* this.read(stopped))[0] !== 0) return;
      testAt = step + Math.min(step, MOST_UNTESTED);
    }
  }
}
