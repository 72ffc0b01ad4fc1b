// `profile`: the plan of a real run, with a time on each step.
import { dim, slot, stats, tensor } from 'lazuli';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const x = new Random(1).uniform('f32', [300, 300]);
const work = (y) => y.cumsum().matmul(y).relu().argmax(1).sum();

function expectTimed(profile, plan) {
  expect(profile.steps).toEqual(plan.steps.map((step) => ({ ...step, ms: expect.any(Number) })));
  for (const { ms } of profile.steps) expect(ms).toBeGreaterThanOrEqual(0);
  expect(profile.steps.find(({ ops }) => ops.includes('matmul')).ms).toBeGreaterThan(0);
}

test('it runs the plan that explain gives, and keeps nothing', async () => {
  const value = work(x);
  const before = stats();
  const profile = await value.profile();
  expectTimed(profile, value.explain());
  expect(stats().cpuSteps - before.cpuSteps).toBe(profile.steps.length);
  expect(stats().liveBytes).toBe(before.liveBytes);
  for (const line of profile.toString().split('\n')) expect(line).toMatch(/: \d+\.\d+ ms$/);
  expect(profile.toHtml().match(/ · \d+\.\d+ ms</g)).toHaveLength(profile.steps.length);
  expect(`${value.explain()}${value.explain().toHtml()}`).not.toMatch(/\d ms/);
  expect((await x.profile()).steps).toEqual([]);
});

test('a skeleton takes its inputs', async () => {
  const y = slot([dim('n'), dim('n')], 'f32');
  const skeleton = work(y).intoSkeleton([y]);
  expectTimed(await skeleton.profile([x], { device: 'cpu' }), work(y).explain({ device: 'cpu' }));
  await expect(skeleton.profile([])).rejects.toMatchObject({ code: 'IncorrectSlotAmount' });
});

test('it fails and aborts as a run does', async () => {
  await expect(tensor([1]).take([2]).profile()).rejects.toMatchObject({ code: 'IndexOutOfBounds' });
  await expect(work(x).profile({ signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'Aborted',
  });
  await expect(x.profile({ runs: 2 })).rejects.toMatchObject({ code: 'InvalidArgument' });
});
