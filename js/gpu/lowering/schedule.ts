// All that the GPU does in the runs of one plan, in turns with the CPU.
import { readsOf, writesOf, type Step, type WholePlan } from '../plan.js';
import { Refusal, type Buffer } from '../shaders/access.js';
import type { Limits } from '../shaders/box.js';
import { isAtMost, Sheet, type Size, type Values } from '../shaders/sizes.js';
import { usesOf, withReleases, type Command } from './commands.js';
import { Lowering } from './lowering.js';
import { Scope } from './scope.js';
import { lowerStep } from './steps.js';

// A schedule is tuned to its first sizes, and serves those within this factor of them.
const LEEWAY = 16;

/** Consecutive steps of the GPU's, and what they need from the host. */
export interface Turn {
  firstStep: number;
  endStep: number;
  uploads: Buffer[];
}

/** One submit, unless it has a long loop. The CPU's steps between its turns need nothing from it. */
export interface Segment {
  turns: Turn[];
  commands: Command[];
}

export interface Schedule {
  sheet: Sheet;
  segments: Segment[];
  /** Why each step that was meant for the GPU is not there. */
  refusals: Map<number, string>;
  /** What the CPU's steps read. */
  hostArguments: number[];
  /** The results that the CPU writes from those of the GPU. */
  lateResults: number[];
  logBytes: Size;
}

export interface Request {
  /** For each step. */
  onGpu: boolean[];
  keeps: boolean;
  /** If so, each step is a segment of its own. */
  isTimed: boolean;
}

function baseOf([, routine]: Step): number | undefined {
  const assigns = routine?.[0] === 'scatter' || (routine?.[0] === 'assemble' && routine[5][0]);
  return assigns ? routine[3][0][0] : undefined;
}

/** Kept data is worth overwriting only by assignments that end in a result. */
function noteAssignments(lowering: Lowering, scope: Scope): void {
  const { plan } = scope;
  const lasting = new Set(plan.roots);
  for (const step of plan.steps.toReversed()) {
    const [base, [output]] = [baseOf(step), writesOf(step)];
    if (base === undefined || !lasting.has(output)) continue;
    lasting.add(base);
    lowering.lasting.add(scope.output(output).buffer);
  }
  if (lowering.lasting.size === 0) return;
  for (const id of plan.arguments) {
    const { buffer } = scope.homes[id](plan.buffers[id][0]);
    if (buffer) lowering.borrowable.add(buffer);
  }
}

function startLowering(
  plan: WholePlan,
  sheet: Sheet,
  limits: Limits,
  keeps: boolean,
): [Lowering, Scope] {
  const [lowering, scope] = [new Lowering(limits, plan.buffers.length), Scope.of(plan, sheet)];
  plan.sizes.forEach(([probe, isSymbol], place) => {
    const size = sheet.fact(place, probe);
    if (!isSymbol) return;
    isAtMost(size, LEEWAY * Math.max(size.example, LEEWAY));
    if (size.example > LEEWAY * LEEWAY) isAtMost(size.example / LEEWAY, size);
  });
  if (keeps) noteAssignments(lowering, scope);
  return [lowering, scope];
}

export function buildSchedule(
  plan: WholePlan,
  facts: Values,
  limits: Limits,
  request: Request,
): Schedule {
  const sheet = new Sheet(facts);
  const [lowering, scope] = startLowering(plan, sheet, limits, request.keeps);
  const segments: Segment[] = [];
  const refusals = new Map<number, string>();
  const [readOnHost, late, written, uploaded] = [0, 1, 2, 3].map(() => new Set<number>());
  // The segment that writes each buffer, until that has been told to download it.
  const makers = new Map<number, Segment>();
  let open: Segment | undefined;

  const download = (id: number): void => {
    const maker = makers.get(id);
    maker?.commands.push({ kind: 'download', buffer: scope.output(id).buffer });
    if (maker === open) open = undefined;
    makers.delete(id);
  };
  const addGpuStep = (index: number, commands: Command[]): void => {
    if (!open || request.isTimed) segments.push((open = { turns: [], commands: [] }));
    const { turns } = open;
    if (turns.at(-1)?.endStep !== index)
      turns.push({ firstStep: index, endStep: index, uploads: [] });
    const turn = turns[turns.length - 1];
    turn.endStep++;
    for (const id of writesOf(plan.steps[index])) {
      makers.set(id, open);
      written.add(id);
    }
    for (const command of commands) {
      open.commands.push(command);
      for (const buffer of usesOf(command)) {
        const { id } = buffer;
        if (id >= plan.buffers.length || written.has(id) || uploaded.has(id)) continue;
        turn.uploads.push(buffer);
        uploaded.add(id);
      }
    }
  };

  plan.steps.forEach((step, index) => {
    try {
      if (request.onGpu[index])
        return addGpuStep(
          index,
          lowering.collect(() => lowerStep(lowering, scope, step)),
        );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.set(index, error.message);
    }
    for (const id of readsOf(step)) {
      readOnHost.add(id);
      download(id);
      if (written.has(id) || late.has(id)) for (const own of writesOf(step)) late.add(own);
    }
  });
  for (const id of request.keeps ? plan.caches : [...plan.caches, ...plan.roots]) download(id);

  const staying = new Set(plan.roots.filter((id) => makers.has(id)));
  withReleases(
    segments.map(({ commands }) => commands),
    ({ id }) => !staying.has(id),
  ).forEach((commands, at) => (segments[at].commands = commands));
  return {
    sheet,
    segments,
    refusals,
    hostArguments: plan.arguments.filter((id) => readOnHost.has(id)),
    lateResults: plan.roots.filter((id) => late.has(id)),
    logBytes: lowering.logBytes,
  };
}
