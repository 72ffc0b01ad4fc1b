// Draws a sound's spectrogram: time runs to the right, and pitch upwards.
// Usage: node examples/spectrogram.mjs [SOUND] [OUTPUT FOLDER]
import { arange, fft, init, stack, tensor } from 'lazuli';
import { readSound, samplePath, stop, writeImage } from './media.mjs';

const [path = samplePath('guitar-harmonics.flac'), folder = 'build/examples'] =
  process.argv.slice(2);
const [FRAME, MAX_FRAMES, DECIBELS_SHOWN] = [2048, 4000, 90];

await init();
const { channelData, sampleRate } = await readSound(path);
const count = channelData[0]?.length ?? 0;
if (count < FRAME) stop(path, `has ${count} samples, fewer than a frame of ${FRAME}`);
console.log(`Read ${path}: ${(count / sampleRate).toFixed(2)} s at ${sampleRate} Hz`);
const sound = stack(channelData.map((channel) => tensor(channel))).mean(0);

// Overlapping frames are a view. A Hann window fades each in and out.
const step = Math.max(FRAME / 8, Math.ceil(count / MAX_FRAMES));
const hann = arange(FRAME, { dtype: 'f32' })
  .mul(Math.PI / FRAME)
  .sin()
  .pow(2);
const spectra = fft.rfft(sound.slidingWindow(FRAME, { step }).mul(hann));
const power = spectra.abs().pow(2).materialize();
console.log(`Transformed ${power.shape[0]} frames`);

const frequencies = fft.rfftfreq(FRAME, { d: 1 / sampleRate });
const loudest = frequencies.take(power.sum(0).argmax()).item();
console.log(`Loudest frequency: ${loudest.toFixed(1)} Hz`);

const decibels = power.div(power.max().clampMin(1e-30)).log10().mul(10);
const shades = decibels.div(DECIBELS_SHOWN).add(1).transpose().flip(0);
await writeImage(folder, 'spectrogram.png', shades.toImageData());
