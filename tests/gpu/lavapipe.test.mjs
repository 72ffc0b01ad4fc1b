// The GPU checks on Mesa's software adapter, whose compiler folds and reorders arithmetic as those of
// real drivers do.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from '../../scripts/conda.mjs';
import { allPassedOn, MILLISECONDS, runInNode } from './vulkan.mjs';

const prefix =
  process.platform === 'linux' && condaEnvironment('mesa-lavapipe=26', 'libvulkan-loader');
const skips = !prefix && !process.env.CI;
if (skips) process.stderr.write('Skipping WebGPU on lavapipe, which needs Linux and micromamba\n');

(skips ? test.skip : test)(
  'WebGPU on lavapipe',
  () => {
    const manifests = join(prefix, 'share/vulkan/icd.d');
    const manifest = join(manifests, readdirSync(manifests)[0]);
    // These shorten LLVM's part of compiling. The folding is Mesa's own, and stays.
    const quick = { GALLIVM_PERF: 'nopt', LP_NATIVE_VECTOR_WIDTH: '128' };
    expect(runInNode(manifest, join(prefix, 'lib'), 0, quick)).toEqual(allPassedOn(/llvmpipe/i));
  },
  MILLISECONDS,
);
