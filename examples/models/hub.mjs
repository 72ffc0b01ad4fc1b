// Files of models on Hugging Face, downloaded once into the user's cache.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Tokenizer } from '@huggingface/tokenizers';

const HUB = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'lazuli', 'hub');

async function* withProgress(chunks, name, total) {
  let [bytes, shown] = [0, -1];
  for await (const chunk of chunks) {
    bytes += chunk.length;
    const megabytes = Math.floor(bytes / 1e6);
    if (megabytes > shown)
      process.stderr.write(
        `\rDownloading ${name}: ${(shown = megabytes)}${total ? ` of ${Math.floor(total / 1e6)}` : ''} MB`,
      );
    yield chunk;
  }
  process.stderr.write('\n');
}

/** The path of a file of the model of that name. */
export async function download(model, file) {
  const path = join(CACHE, model, file);
  if (existsSync(path)) return path;
  const response = await fetch(`${HUB}/${model}/resolve/main/${file}`);
  if (!response.ok)
    throw new Error(`Cannot download ${file} of ${model}: the server answered ${response.status}`);
  await mkdir(dirname(path), { recursive: true });
  // Under another name until it is whole.
  const partial = `${path}.${process.pid}`;
  try {
    await pipeline(
      withProgress(response.body, file, Number(response.headers.get('Content-Length'))),
      createWriteStream(partial),
    );
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
  return path;
}

export const downloadJson = async (model, file) =>
  JSON.parse(await readFile(await download(model, file), 'utf8'));

export const loadTokenizer = async (model) =>
  new Tokenizer(
    await downloadJson(model, 'tokenizer.json'),
    await downloadJson(model, 'tokenizer_config.json'),
  );
