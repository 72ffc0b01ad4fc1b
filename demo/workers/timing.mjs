const MAX_RUNS = 20;

/** The shortest time that `work` takes, in as many runs as fit the budget, and at least `minRuns`. */
export async function bestTime(work, budgetMilliseconds, minRuns = 1) {
  const deadline = performance.now() + budgetMilliseconds;
  let best = Infinity;
  for (let run = 0; run < minRuns || (run < MAX_RUNS && performance.now() < deadline); run++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}
