// The playground's starting points.
export const EXAMPLES = {
  Ripples: `// A row and a column, which broadcast to a grid.
const x = linspace(-8, 8, 1000, { dtype: 'f32' })
  .materialize();
const y = x.unsqueeze(1);

// Nothing runs yet: each call adds to a graph.
const radius = x.mul(x).add(y.mul(y)).sqrt();
const saddle = x.mul(y).div(6);

// The last expression is fused, run and shown.
radius.mul(2).sin().add(saddle.cos())`,

  Attention: `// Each position attends to those with a similar code.
const position = arange(256, { dtype: 'f32' });
const rates = linspace(0.01, 0.2, 64, { dtype: 'f32' });
const codes = position.unsqueeze(1).mul(rates).cos()
  .materialize();

// The scaling fuses onto the product, and
// the softmax takes a few rows at a time.
codes.matmul(codes.transpose()).div(16).softmax()`,

  Mandelbrot: `const axis = (from, to) =>
  linspace(from, to, 512, { dtype: 'f32' })
    .materialize();
const re = axis(-2.1, 0.7);
const im = axis(-1.4, 1.4).unsqueeze(1);

// The loop only writes the graph, which runs later.
let [x, y] = [re, im];
let count = tensor(0, { dtype: 'u8' });
for (let i = 0; i < 24; i++) {
  const [xx, yy] = [x.mul(x), y.mul(y)];
  count = count.add(xx.add(yy).less(4));
  y = x.mul(y).mul(2).add(im);
  x = xx.sub(yy).add(re);
}
count`,

  Coral: `// Two chemicals spread and react (Gray-Scott).
const [feed, kill] = [0.0545, 0.062];
const blur = (x) => x.roll(1, 0).add(x.roll(-1, 0))
  .add(x.roll(1, 1)).add(x.roll(-1, 1)).div(4);
const spread = (x, rate) => blur(x).sub(x).mul(rate);
function react({ u, v }) {
  const made = u.mul(v).mul(v);
  const du = spread(u, 0.8).sub(made)
    .sub(u.sub(1).mul(feed));
  const dv = spread(v, 0.4).add(made)
    .sub(v.mul(feed + kill));
  return { u: u.add(du), v: v.add(dv) };
}
const seeds = rng(1).uniform([160, 160]).less(0.001);
const v = blur(blur(blur(seeds.cast('f32')))).mul(6);
const tint = tensor([3, 2.2, 1.1], { dtype: 'f32' });

// Each frame is 12 steps, in one run of the engine.
animate(
  { u: onesLike(v), v },
  (now) => iterate(react, now, { count: 12 }).state,
  ({ v }) => v.unsqueeze(-1).mul(tint),
)`,

  Gradient: `// A gradient is one more graph, which fuses too.
const x = tensor([[-2, -1, 0], [0.5, 1, 2]]);
const loss = x.mul(x.sigmoid()).sum();

const [slope] = grad(loss, [x]);
slope`,

  'A mistake': `// Shapes are checked by the call that is wrong,
// before anything runs.
const inputs = ones([32, 784]);
const weights = ones([128, 784]);

const hidden = inputs.matmul(weights); // try .transpose()
hidden.relu().mean(1)`,
};
