// Keeps the models in the user's cache, and links that where a page can fetch it.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, stop } from '../../scripts/commands.mjs';
import { cache, condaEnvironment } from '../../scripts/conda.mjs';

export const FOLDER = join(cache, 'models');
export const SERVED = '/bench/results/models';

/** A Python with PyTorch and the exporters. The variable PYTHON names one to use instead. */
export function python() {
  if (process.env.PYTHON) return process.env.PYTHON;
  const prefix =
    condaEnvironment('pytorch-cpu', 'torchvision', 'python=3.12', 'pip') ??
    stop('Exporting the models needs micromamba.');
  const path = join(prefix, 'bin/python');
  execFileSync(path, ['-m', 'pip', 'install', '-q', 'transformers', 'timm', 'onnx'], {
    stdio: 'inherit',
  });
  return path;
}

export function prepareModels(names) {
  for (const folder of [FOLDER, join(root, SERVED, '..')]) mkdirSync(folder, { recursive: true });
  if (!existsSync(join(root, SERVED))) symlinkSync(FOLDER, join(root, SERVED));
  const missing = names.filter((name) => !existsSync(join(FOLDER, `${name}.onnx`)));
  if (missing.length > 0)
    execFileSync(python(), [join(root, 'bench/models/prepare.py'), FOLDER, ...missing], {
      stdio: 'inherit',
    });
}
