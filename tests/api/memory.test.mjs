// The memory model at full scale. Each scenario has a process to itself.
import { jest } from '@jest/globals';
import { runScenario, SCENARIO_TIMEOUT } from './support/scenario.mjs';

jest.setTimeout(SCENARIO_TIMEOUT);

test('a synchronous loop makes 12 GB of results in under 1.5 GB', async () => {
  const { first, last, peakRss } = await runScenario('careless-loop');
  expect([first, last]).toEqual([5, 5 + 3072]);
  expect(peakRss).toBeLessThan(1.5e9);
});

test('millions of operations run without yielding, in little memory', async () => {
  const { peakRss, ...findings } = await runScenario('many-operations');
  expect(findings).toEqual({ first: [0, 1], result: [1.5e6, 1.5e6 + 1], last: 30_019 });
  expect(peakRss).toBeLessThan(500e6);
});

test('a chain 500,000 deep builds, runs and is freed', async () => {
  expect(await runScenario('deep-chain')).toMatchObject({
    scoped: [500_000, 500_001],
    planned: [500_005, 500_006],
    liveAfterScopes: 0,
    collected: [500_000, 500_001],
    liveAfterCollection: 0,
  });
});

test('tensors above the 2 GiB address work', async () => {
  const { liveBytes, ballast, count, last, total, digests } = await runScenario('high-addresses');
  expect(liveBytes).toBeGreaterThan(2 ** 31);
  expect(ballast).toBe('Aborted');
  expect([last, total]).toEqual([count - 1, 3 * count * (count - 1)]);
  expect(digests).toEqual((await runScenario('digests')).digests);
});

test('running out of memory names the size, frees the scratch and leaves the engine working', async () => {
  const { outcomes, afterLargeGraph } = await runScenario('out-of-memory');
  for (const outcome of Object.values(outcomes)) {
    expect(outcome).toMatchObject({ code: 'OutOfMemory', next: 12, liveBytes: 24 });
  }
  expect(outcomes.result.message).toMatch(String(80 * 2 ** 20));
  expect(outcomes.upload.message).toMatch(String(80 * 2 ** 20));
  expect(outcomes.graph.message).toMatch(/materialize.*iterate/);
  expect(afterLargeGraph).toEqual([1, 2, 3, 4]);
});

test('whatever holds data keeps it through eviction', async () => {
  const { readings, many, duringRun, peakBytes } = await runScenario('eviction');
  const names = Object.keys(readings);
  expect(names).toHaveLength(12);
  expect(readings).toEqual(
    Object.fromEntries(names.map((name, i) => [name, Array(4).fill(i + 1)])),
  );
  expect(many).toEqual([...Array(150).keys()]);
  expect(duringRun).toBeCloseTo(1, 5);
  expect(peakBytes).toBeLessThan(64 * 2 ** 20);
});

test.each([{ limit: 256, sizes: [110, 150, 248] }, { sizes: [1800, 2400, 4080] }])(
  'freed memory is whole again: %j MiB',
  async (mebibytes) => {
    const { made } = await runScenario('larger-after-freeing', {
      MEBIBYTES: JSON.stringify(mebibytes),
    });
    expect(made).toEqual(Array(3).fill('Aborted'));
  },
);

test('all that is free can be had in one piece, after random jobs', async () => {
  expect(await runScenario('mixed-jobs')).toMatchObject({ wrong: [], refused: [], liveBytes: 0 });
});

test('what the engine keeps for itself does not split the heap', async () => {
  expect(await runScenario('after-a-crowd')).toMatchObject({
    refused: [],
    split: { code: 'OutOfMemory', message: expect.stringMatching(/still alive.*dispose/) },
    kept: [1, 2, 7],
  });
});

test('a run gives the same result if its buffers move while it pauses', async () => {
  const { differing, pauses } = await runScenario('moved-runs');
  expect(differing).toEqual([]);
  expect(pauses).toBeGreaterThan(100);
});
