// Image and sound files for the examples, through the npm packages sharp and @audio/decode.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import decode from '@audio/decode';
import sharp from 'sharp';

/** The path of a file in data/, whose README gives the credits. */
export const samplePath = (name) => fileURLToPath(new URL(`data/${name}`, import.meta.url));

export function stop(path, reason) {
  console.error(`${path}: ${reason}`);
  process.exit(1);
}

/** Pixels as a canvas gives them: upright, and in RGBA. What is transparent becomes white. */
export async function readImage(path) {
  const { data, info } = await sharp(path, { autoOrient: true, failOn: 'error' })
    .flatten({ background: 'white' })
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true })
    .catch((error) => stop(path, error.message));
  return { data, width: info.width, height: info.height };
}

export async function writeImage(folder, name, { data, width, height }) {
  await mkdir(folder, { recursive: true });
  await sharp(data, { raw: { width, height, channels: 4 } }).toFile(join(folder, name));
  console.log(`Wrote ${join(folder, name)}, ${width} × ${height}`);
}

/** `channelData` has a Float32Array for each channel, with `sampleRate` samples a second. */
export const readSound = (path) =>
  readFile(path)
    .then((bytes) => decode(bytes))
    .catch((error) => stop(path, error.message));
