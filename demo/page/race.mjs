// The race: the same two jobs, four ways, one after another.
import { bar, byId, element, formatTime, setBar, span, startOrStop } from './dom.mjs';
import { allowSoftware, Remote, wasCancelled } from './remote.mjs';

const RUNNERS = {
  plain: 'Plain JavaScript',
  simd: 'SIMD, 1 thread',
  threads: 'SIMD, all threads',
  gpu: 'WebGPU',
};

const remote = new Remote(() => new Worker(new URL('../workers/race.mjs', import.meta.url)));

class Chart {
  #rows = new Map();
  #times = new Map();

  constructor(list) {
    this.workload = list.dataset.workload;
    for (const [runner, label] of Object.entries(RUNNERS)) {
      const row = element(
        'li',
        { className: runner },
        span('runner', label),
        span('outcome'),
        bar(),
      );
      this.#rows.set(runner, row);
      list.append(row);
    }
  }

  clear() {
    this.#times.clear();
    for (const [runner, row] of this.#rows) {
      this.say(runner, '');
      setBar(row, 0);
    }
  }

  say(runner, ...content) {
    this.#rows
      .get(runner)
      .querySelector('.outcome')
      .replaceChildren(...content);
  }

  record(runner, milliseconds) {
    this.#times.set(runner, milliseconds);
    const speed = this.#times.get('plain') / milliseconds;
    const factor = speed ? `${speed.toFixed(speed < 10 ? 1 : 0)}×` : '';
    this.say(runner, `${formatTime(milliseconds)} `, element('b', {}, factor));
    const best = Math.min(...this.#times.values());
    for (const [other, time] of this.#times) setBar(this.#rows.get(other), best / time);
  }
}

/** Resolves to the error that kept the runner from finishing, if any. */
async function field(runner, charts) {
  const waiting = new Set(charts);
  const sayOfRest = (text) => waiting.forEach((chart) => chart.say(runner, text));
  try {
    sayOfRest('running…');
    const { absent } = await remote.call('prepare', { runner, allowSoftware });
    if (absent) return sayOfRest(absent);
    for (const chart of charts) {
      chart.record(runner, await remote.call('time', { runner, name: chart.workload }));
      waiting.delete(chart);
    }
  } catch (error) {
    sayOfRest(wasCancelled(error) ? 'stopped' : 'failed');
    return error;
  } finally {
    remote.stop();
  }
}

async function race(charts, signal) {
  signal.onabort = () => remote.stop();
  const note = byId('race-note');
  for (const chart of charts) chart.clear();
  note.textContent = 'Racing…';
  let failure;
  for (const runner of Object.keys(RUNNERS)) {
    const error = await field(runner, charts);
    if (signal.aborted) return void (note.textContent = 'Stopped.');
    failure ??= error;
  }
  note.textContent = failure ? `${failure.message} Start again to retry.` : 'Finished.';
}

export function setUpRace() {
  const charts = Array.from(
    document.querySelectorAll('[data-workload]'),
    (list) => new Chart(list),
  );
  startOrStop(byId('start-race'), (signal) => race(charts, signal));
}
