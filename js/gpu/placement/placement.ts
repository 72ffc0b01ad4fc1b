// Decides which steps of a plan run on the GPU.
import type { Place } from '../../engine/devices.js';
import {
  bytesIn,
  countIn,
  Fact,
  factsOfArgument,
  readsOf,
  writesOf,
  type Step,
  type WholePlan,
} from '../plan.js';
import type { Values } from '../shaders/sizes.js';
import { costOf, signatureOf, type Cost, type Rates, type Sizes } from './costs.js';
import { Experience } from './experience.js';
import { whyUnsupported } from './support.js';

// What any run costs, on either device.
const OVERHEAD_MILLISECONDS = 0.02;
const MOST_COUNTED = 2 ** 16;
const MOST_FORMS = 1024;

/** How many runs have wanted each of some things. It forgets when there are many. */
export class Requests<Key> extends Map<Key, number> {
  count(key: Key): void {
    if (this.size >= MOST_COUNTED) this.clear();
    this.set(key, (this.get(key) ?? 0) + 1);
  }

  /**
   * This run's share of a cost that is paid once. So it is paid when the time that it could have
   * saved has come to match it.
   */
  share(key: Key, cost: number): number {
    return cost / (1 + (this.get(key) ?? 0));
  }
}

/** What placing a run needs to know of the device. */
export interface Circumstances {
  readonly rates: Rates | undefined;
  readonly uploads: Requests<number>;
  /** Infinite for those that have been compiled. */
  readonly shaders: Requests<string>;
  /** By the signatures of a plan's steps, and then by the logarithm of its work. */
  readonly experience: Map<string, Map<number, Experience>>;
  whereIs(storage: number): 'host' | 'device' | 'both';
}

/** Steps that pass data to each other move together, since it is the transfers at their edges that must pay off. */
interface Cluster {
  steps: number[];
  inputs: Set<number>;
  /** What the CPU's steps read, and the results. */
  outputs: Set<number>;
  signatures: Set<string>;
}

interface Estimate extends Cost {
  /** All that has to cross in this run. */
  transfers: number;
  /** Of that, what later runs will not need to. */
  uploads: number;
  compiling: number;
  /** This run's share of those two. */
  share: number;
  /** Whether it only copies out what the device alone has. */
  isDownload: boolean;
}

export interface Choice {
  onGpu: boolean[];
  places: () => Place[];
  /** Takes the time of a run: of all of it, or if the GPU had a part of that part. It may be NaN. */
  note(milliseconds: number): void;
}

function clustersOf(plan: WholePlan, unsupported: (string | undefined)[]): Cluster[] {
  const parents = plan.steps.map((_, step) => step);
  const find = (step: number): number => {
    while (parents[step] !== step) step = parents[step] = parents[parents[step]];
    return step;
  };
  const reads = plan.steps.map(readsOf);
  const writers = new Map<number, number>();
  plan.steps.forEach((step, index) => {
    if (unsupported[index]) return;
    for (const id of writesOf(step)) writers.set(id, index);
    for (const id of reads[index]) parents[find(writers.get(id) ?? index)] = find(index);
  });
  const clusters = new Map<number, Cluster>();
  const leaving = new Set([
    ...plan.roots,
    ...plan.caches,
    ...reads.filter((_, step) => unsupported[step]).flat(),
  ]);
  plan.steps.forEach((step, index) => {
    if (unsupported[index]) return;
    const cluster = clusters.get(find(index)) ?? {
      steps: [],
      inputs: new Set(),
      outputs: new Set(),
      signatures: new Set(),
    };
    clusters.set(find(index), cluster);
    cluster.steps.push(index);
    cluster.signatures.add(signatureOf(step));
    for (const id of reads[index]) if (!writers.has(id)) cluster.inputs.add(id);
    for (const id of writesOf(step)) if (leaving.has(id)) cluster.outputs.add(id);
  });
  return [...clusters.values()];
}

const micros = (milliseconds: number): string => `${Math.round(1000 * milliseconds)} us`;

const isCopy = ([[kernel], routine]: Step): boolean =>
  !routine && kernel[2].length === 0 && !kernel[4];

function judge(estimate: Estimate, experience: Experience): [onGpu: boolean, why: () => string] {
  if (estimate.isDownload) return [true, () => 'it copies what only the GPU has'];
  const { transfers, uploads, compiling, share } = estimate;
  const onCpu = (estimate.cpu + OVERHEAD_MILLISECONDS) * experience.factor('cpu');
  const [work, crossing] = [estimate.gpu + OVERHEAD_MILLISECONDS, transfers - uploads].map(
    (milliseconds) => milliseconds * experience.factor('gpu'),
  );
  const onGpu = work + crossing + share;
  const isTrial = experience.tries(
    Math.min(onCpu, onGpu),
    Math.max(onCpu, onGpu),
    uploads + compiling,
  );
  const why = (): string =>
    `with the steps it shares data with, about ${micros(onCpu)} on the CPU, against ${micros(work)} on the GPU, ` +
    `${micros(crossing)} of transfers and ${micros(share)} towards uploading and compiling` +
    (experience.hasTimes ? ', going by earlier runs' : '') +
    (isTrial ? '; that is close, so the other device is being timed' : '');
  return [onGpu < onCpu !== isTrial, why];
}

export class Placer {
  /** The place among the facts of each argument's, by buffer. */
  readonly factsOf: Map<number, number>;
  private readonly unsupported: (string | undefined)[];
  private readonly clusters: Cluster[];
  private readonly roots: Set<number>;
  private readonly experience: Map<number, Experience>;
  private latest: { key: string; costs: Cost[] } | undefined;
  private runs = 0;

  constructor(
    private readonly plan: WholePlan,
    private readonly device: Circumstances,
  ) {
    this.factsOf = new Map(plan.arguments.map((id, at) => [id, factsOfArgument(plan, at)]));
    this.unsupported = plan.steps.map(whyUnsupported);
    this.clusters = clustersOf(plan, this.unsupported);
    this.roots = new Set(plan.roots);
    // One graph may have a plan for its exact sizes, and another for any.
    const form = plan.steps.map(signatureOf).join();
    if (device.experience.size >= MOST_FORMS) device.experience.clear();
    this.experience = device.experience.get(form) ?? new Map<number, Experience>();
    device.experience.set(form, this.experience);
  }

  choose(facts: Values, insists: boolean, keeps: boolean): Choice {
    const { rates } = this.device;
    if (insists) return this.everywhere(true, 'the GPU was asked for');
    if (!rates) return this.everywhere(false, 'the GPU is still being timed');
    if (facts.subarray(0, this.plan.sizes.length).some(Number.isNaN))
      return this.everywhere(false, 'the choice is made at each run, once the sizes are known');

    const estimates = this.costs(facts, rates).map((cost, at) =>
      this.estimate(this.clusters[at], cost, facts, rates, keeps),
    );
    const total = (of: (estimate: Estimate, at: number) => number): number =>
      estimates.reduce((sum, each, at) => sum + of(each, at), OVERHEAD_MILLISECONDS);
    const scale = Math.round(Math.log2(total(({ cpu }) => cpu)) / 2);
    const experience = this.experience.get(scale) ?? new Experience();
    this.experience.set(scale, experience);
    const verdicts = estimates.map((each) => judge(each, experience));
    const onGpu = this.plan.steps.map(() => false);
    this.clusters.forEach(({ steps }, at) =>
      steps.forEach((step) => (onGpu[step] = verdicts[at][0])),
    );

    const places = (): Place[] => {
      const all = this.unsupported.map((why = '') => ({ onGpu: false, why }));
      this.clusters.forEach(({ steps }, at) => {
        const place = { onGpu: verdicts[at][0], why: verdicts[at][1]() };
        for (const step of steps) all[step] = place;
      });
      return all;
    };
    const note = (milliseconds: number): void => {
      this.countRun(facts, onGpu);
      if (Number.isNaN(milliseconds)) return;
      if (onGpu.includes(true))
        experience.note(
          'gpu',
          milliseconds,
          total(({ gpu, transfers }, at) => (verdicts[at][0] ? gpu + transfers : 0)),
        );
      else if (!this.unsupported.some(Boolean))
        experience.note(
          'cpu',
          milliseconds,
          total(({ cpu }) => cpu),
        );
    };
    return { onGpu, places, note };
  }

  private everywhere(wanted: boolean, why: string): Choice {
    const onGpu = this.unsupported.map((reason) => wanted && !reason);
    const places = (): Place[] =>
      this.unsupported.map((reason, step) => ({ onGpu: onGpu[step], why: reason ?? why }));
    return { onGpu, places, note: () => this.countRun(undefined, onGpu) };
  }

  private countRun(facts: Values | undefined, onGpu: boolean[]): void {
    const { uploads, shaders } = this.device;
    this.runs++;
    for (const { steps, inputs, signatures } of this.clusters) {
      for (const signature of signatures) {
        if (onGpu[steps[0]]) shaders.set(signature, Infinity);
        else shaders.count(signature);
      }
      for (const id of facts && !onGpu[steps[0]] ? inputs : []) {
        const at = this.factsOf.get(id);
        if (at !== undefined) uploads.count((facts as Values)[at + Fact.Storage]);
      }
    }
  }

  private sizesIn(facts: Values): Sizes {
    const numberIn = (id: number): number | undefined => {
      const at = this.factsOf.get(id);
      return at !== undefined && facts[at + Fact.IsNumber] ? facts[at + Fact.Word] : undefined;
    };
    return { facts, numberIn };
  }

  /** Of each cluster's own work. */
  private costs(facts: Values, rates: Rates): Cost[] {
    const { steps } = this.plan;
    const sizes = this.sizesIn(facts);
    const counts = steps.flatMap(([, routine]) =>
      routine?.[0] === 'iterate' ? [sizes.numberIn(routine[3][routine[5][0]][0])] : [],
    );
    const key = [...facts.subarray(0, this.plan.sizes.length), ...counts].join();
    const costOfAll = (cluster: Cluster): Cost =>
      cluster.steps
        .map((step) => costOf(steps[step], rates, sizes))
        .reduce((a, b) => ({ cpu: a.cpu + b.cpu, gpu: a.gpu + b.gpu }));
    if (key !== this.latest?.key) this.latest = { key, costs: this.clusters.map(costOfAll) };
    return this.latest.costs;
  }

  private estimate(
    cluster: Cluster,
    cost: Cost,
    facts: Values,
    rates: Rates,
    keeps: boolean,
  ): Estimate {
    const { device, plan } = this;
    const bytesOf = (id: number): number =>
      bytesIn(plan.buffers[id][0]) * countIn(facts, plan.buffers[id][1]);
    const estimate = {
      cpu: cost.cpu,
      gpu: cost.gpu,
      transfers: rates.roundTrip,
      uploads: 0,
      compiling: 0,
      share: 0,
      isDownload: false,
    };
    for (const id of cluster.inputs) {
      const at = this.factsOf.get(id);
      if (at === undefined) estimate.transfers += rates.uploadedByte * bytesOf(id);
      if (at === undefined || facts[at + Fact.IsNumber]) continue;
      const [storage, bytes] = [facts[at + Fact.Storage], facts[at + Fact.StorageBytes]];
      const where = device.whereIs(storage);
      if (where === 'device') {
        estimate.cpu += rates.roundTrip + rates.downloadedByte * bytes;
        estimate.isDownload =
          !keeps && cluster.steps.length === 1 && isCopy(plan.steps[cluster.steps[0]]);
      }
      if (where !== 'host') continue;
      const upload = rates.uploadedByte * bytes;
      estimate.transfers += upload;
      estimate.uploads += upload;
      // The input of a run that keeps its results is likely to be the result of the last.
      estimate.share += keeps ? upload / (1 + this.runs) : device.uploads.share(storage, upload);
    }
    for (const id of cluster.outputs)
      if (!(keeps && this.roots.has(id))) estimate.transfers += rates.downloadedByte * bytesOf(id);
    for (const signature of cluster.signatures) {
      const share = device.shaders.share(signature, rates.shader);
      estimate.share += share;
      if (share > 0) estimate.compiling += rates.shader;
    }
    return estimate;
  }
}
