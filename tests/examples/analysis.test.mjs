// The examples that analyse data, against the figures that write_figures.py got from NumPy and SciPy.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { outputOf, run, temporaryFolder } from '../package/programs.mjs';

const figures = JSON.parse(readFileSync(new URL('figures.json', import.meta.url), 'utf8'));
const folder = temporaryFolder();

const example = (name, ...parameters) =>
  outputOf(process.execPath, [`examples/${name}.mjs`, ...parameters]);

/** The numbers on the first line that starts with `label` are `expected`, as printed, within `slack`. */
function expectLine(output, label, expected, slack = 0) {
  const line = output.split('\n').find((candidate) => candidate.startsWith(label));
  const printed = line.slice(line.indexOf(':') + 1 || label.length).match(/-?[\d.]+/g);
  expect(printed).toHaveLength(expected.length);
  printed.forEach((text, at) => {
    const rounding = 0.5001 * 10 ** -(text.split('.')[1]?.length ?? 0);
    expect(Math.abs(Number(text) - expected[at])).toBeLessThanOrEqual(rounding + slack);
  });
}

const pixelsOf = (name) =>
  sharp(readFileSync(join(folder, name)))
    .removeAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });

async function expectPicture(name, { width, height, levels }) {
  const { data, info } = await pixelsOf(name);
  expect([info.width, info.height]).toEqual([width, height]);
  const spacing = (width * height - 1) / (levels.length - 1);
  const errors = levels.map((level, at) => Math.abs(data[3 * Math.floor(at * spacing)] - level));
  // Rounding to a byte, and a little for f32.
  expect(Math.max(...errors)).toBeLessThan(0.55);
}

test('PCA and k-means on MNIST', () => {
  const { status, stdout, stderr } = run(process.execPath, ['examples/pca-kmeans.mjs']);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/Covariance: \d\d?%.*100%\n$/s)]);
  const { largest, explained, spreads, commonest, agreeing } = figures.digits;
  expectLine(stdout, 'Largest eigenvalue', [largest]);
  expectLine(stdout, '50 components', [explained]);
  spreads.forEach((spread, at) => expectLine(stdout, `Round ${at + 1}:`, [spread]));
  expectLine(stdout, 'Commonest digit', commonest);
  expectLine(stdout, 'Images of that digit', [agreeing]);
});

test('statistics of the penguins', () => {
  const output = example('penguins');
  for (const [label, values] of Object.entries(figures.penguins)) expectLine(output, label, values);
});

describe('blur and edges', () => {
  test('of the photograph', async () => {
    const output = example('edges', 'examples/data/camera.png', folder);
    expectLine(output, 'Strongest edge', [figures.edges.strongest], 1e-5);
    expectLine(output, 'Mean strength', [figures.edges.mean], 1e-5);
    await expectPicture('blurred.png', figures.edges.blurred);
    await expectPicture('edges.png', figures.edges.edges);
  });

  test('of a small, turned and transparent image', async () => {
    const background = { r: 255, g: 0, b: 0, alpha: 0.6 };
    await sharp({ create: { width: 5, height: 2, channels: 4, background } })
      .withMetadata({ orientation: 6 })
      .webp({ lossless: true })
      .toFile(join(folder, 'turned.webp'));
    expectLine(example('edges', join(folder, 'turned.webp'), folder), 'Strongest edge', [0]);
    const { data, info } = await pixelsOf('blurred.png');
    expect([info.width, info.height, ...data.subarray(0, 3)]).toEqual([2, 5, 255, 102, 102]);
  });
});

describe('the spectrogram', () => {
  test('of the guitar', async () => {
    const output = example('spectrogram', 'examples/data/guitar-harmonics.flac', folder);
    expectLine(output, 'Loudest frequency', [figures.spectrogram.loudest]);
    await expectPicture('spectrogram.png', figures.spectrogram.picture);
  });

  test('of a stereo WAV file, with a tone on the right', () => {
    const samples = Int16Array.from({ length: 16_000 }, (_, at) =>
      at % 2 === 0 ? 0 : 9000 * Math.sin((2 * Math.PI * 1000 * (at >> 1)) / 8000),
    );
    // 32,000 bytes of 16-bit stereo at 8 kHz.
    const header =
      '52494646247d000057415645666d74201000000001000200401f0000007d00000400100064617461007d0000';
    const path = join(folder, 'tone.wav');
    writeFileSync(path, Buffer.concat([Buffer.from(header, 'hex'), Buffer.from(samples.buffer)]));
    expectLine(example('spectrogram', path, folder), 'Loudest frequency', [1000]);
  });
});

test.each(['edges', 'spectrogram'])('%s names a file that it cannot read, in one line', (name) => {
  const { status, stderr } = run(process.execPath, [`examples/${name}.mjs`, 'LICENSE', folder]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^LICENSE: .+\n$/)]);
});
