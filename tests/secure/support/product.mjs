/** 6 × 7 × 7, which other runtimes build too. The owner and the receiver may be outsiders. */
export function product({ computation, host, replicated }, owner = 'a', receiver = 'a') {
  const trio = replicated(['a', 'b', 'c'].map((name) => host(name)));
  const [x, y] = [owner, 'b'].map((name) => trio.share(host(name).input('x', [], 'ring64')));
  return computation({ z: x.mul(y).mul(y).reveal(host(receiver)) });
}

export const PRODUCT = 294n;

export function inputsOf({ tensor }, as, owner = 'a') {
  const value = { [owner]: 6n, b: 7n }[as];
  return value === undefined ? {} : { x: tensor(value, { dtype: 'u64' }) };
}
