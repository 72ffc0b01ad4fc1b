/** A program that Node and a page both build, each from its own copy of `lazuli/secure`. */
export function scoring({ computation, fixed, host, replicated }) {
  const [a, b, c, visitor] = ['a', 'b', 'c', 'visitor'].map((name) => host(name));
  const shared = replicated([a, b, c]);
  const x = shared.share(visitor.input('x', [2, 2], fixed(24, 40)));
  const w = shared.share(b.input('w', [2], fixed(24, 40)));
  return computation({ risky: x.matmul(w).sigmoid().greater(0.5).reveal(visitor) });
}
