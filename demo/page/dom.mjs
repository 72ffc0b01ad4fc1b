// Small helpers for the panels.

export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const span = (className, ...children) => element('span', { className }, ...children);

/** A horizontal bar, which `setBar` fills. */
export const bar = () => span('bar', span('fill'));

export const setBar = (holder, share) =>
  (holder.querySelector('.fill').style.width = `${100 * share}%`);

export const formatCount = (count) => count.toLocaleString('en');

export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatTime(milliseconds) {
  // A page that is not isolated has no finer clock.
  if (milliseconds < 0.1) return '< 0.1 ms';
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

export const formatShare = (share) => `${Math.round(100 * share)}%`;

/**
 * One button both starts `work` and stops it, so that the keyboard's focus is never lost. `work`
 * gets a signal, which aborts on Stop.
 */
export function startOrStop(button, work) {
  const label = button.textContent;
  let running;
  button.addEventListener('click', async () => {
    if (running) return running.abort();
    running = new AbortController();
    button.textContent = 'Stop';
    try {
      await work(running.signal);
    } finally {
      running = undefined;
      button.textContent = label;
    }
  });
}

/**
 * A function that asks for `update` to run. One run is under way at a time, and one more serves all
 * who asked meanwhile, so fast input never builds a queue. `region` is marked busy until then.
 */
export function keptFresh(region, update) {
  let isStale = false;
  return async () => {
    isStale = true;
    if (region.ariaBusy === 'true') return;
    region.ariaBusy = true;
    while (isStale) {
      isStale = false;
      await update();
    }
    region.ariaBusy = false;
  };
}

export function whenNear(target, act) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    act();
  });
  observer.observe(target);
}
