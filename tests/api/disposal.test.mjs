import { runInNewContext } from 'node:vm';
import { concat, materialize, scope, slot, tensor } from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

await startEngine();

const isDisposed = (value) => String(value).includes('disposed');

test('dispose frees at once, and twice is harmless', () => {
  for (const method of ['dispose', Symbol.dispose]) {
    const x = tensor([1, 2]);
    expect(costOf(() => x[method]()).liveBytes).toBe(-16);
    const next = tensor([3]);
    expect(costOf(() => x[method]()).liveBytes).toBe(0);
    expect(next.item()).toBe(3);
  }
});

test('every use of a disposed value is Disposed', async () => {
  const [x, other, input] = [tensor([1]), tensor([1]), slot([1], 'f64')];
  const [cached, skeleton] = [x.neg().cache(), input.neg().intoSkeleton([input])];
  x.toArray();
  for (const value of [x, cached, skeleton]) value.dispose();
  const calls = [
    () => x.neg(),
    () => other.add(x),
    () => concat([other, x]),
    () => materialize([x]),
    () => x.data(),
    () => x.item(),
    () => x.get(0),
    () => x.toSlot(),
    () => x.packed(),
    () => x.explain(),
    () => cached.getCache(),
    () => skeleton.run([other]),
    () => skeleton.compose([other]),
  ];
  for (const call of calls) expect(codeOf(call)).toBe('Disposed');
  await expect(x.materializeAsync()).rejects.toMatchObject({ code: 'Disposed' });
});

test('disposing never breaks what was built from a value', () => {
  const [x, input] = [tensor([1, 2]), slot([2], 'f64')];
  const doubled = x.mul(2);
  const built = [x.flip(0).materialize(), doubled.add(1), doubled.cache(), x.toPromise()];
  const skeleton = input.add(doubled).intoSkeleton([input]);
  for (const value of [x, input, doubled]) value.dispose();
  built.push(skeleton.run([tensor([1, 1])]), skeleton.compose([tensor([2, 2])]));
  skeleton.dispose();
  expect(built.map((value) => value.toArray())).toEqual([
    [2, 1],
    [3, 5],
    [2, 4],
    [1, 2],
    [3, 5],
    [4, 6],
  ]);
});

describe('scope', () => {
  test('disposes what it made, and nothing older', () => {
    const outer = tensor([1, 2]);
    let inner;
    expect(
      costOf(() => expect(scope(() => (inner = outer.add(1).materialize()).sum().item())).toBe(5))
        .liveBytes,
    ).toBe(0);
    expect([isDisposed(inner), isDisposed(outer)]).toEqual([true, false]);
  });

  test('keeps what it returns, inside arrays, Maps and plain objects of any realm, with cycles', () => {
    const kept = scope(() => {
      const result = {
        list: [[tensor(1)]],
        map: new Map([['key', { value: tensor(2) }]]),
        foreign: runInNewContext('(x) => ({ map: new Map([[0, [x]]]) })')(tensor(3)),
      };
      return Object.assign(result, { self: result });
    });
    expect(
      [kept.list[0][0], kept.map.get('key').value, kept.foreign.map.get(0)[0]].map((x) => x.item()),
    ).toEqual([1, 2, 3]);
  });

  test('hands what it returns to the scope around it', () => {
    let inner;
    scope(() => expect((inner = scope(() => tensor(1))).item()).toBe(1));
    expect(isDisposed(inner)).toBe(true);
  });

  test('cleans up after an error', () => {
    expect(
      costOf(() => expect(codeOf(() => scope(() => tensor([1]).sum(3)))).toBe('AxesOutOfBounds'))
        .liveBytes,
    ).toBe(0);
  });

  test('needs a synchronous function', () => {
    expect(codeOf(() => scope(async () => tensor(1)))).toBe('InvalidArgument');
    expect(codeOf(() => scope(tensor(1)))).toBe('InvalidArgument');
  });
});
