// Wording that the report and the chart share.

import { LIBRARIES } from './libraries.mjs';

const RUNTIME_TITLES = { node: 'Node', chromium: 'Chromium' };

export const formatRatio = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;

export const formatThreads = (threads) => `${threads} thread${threads > 1 ? 's' : ''}`;

export const libraryTitle = (name) =>
  LIBRARIES.find((library) => library.name === name)?.title ?? name;

export function describeSetting({ runtime, cpu, odd }, sizes = odd ? 'odd sizes' : 'listed sizes') {
  const simd = runtime.relaxedSimd ? 'relaxed SIMD' : 'no relaxed SIMD';
  return `${RUNTIME_TITLES[runtime.name]} ${runtime.version} (${simd}); ${cpu.model}, ${cpu.cores} cores; ${sizes}`;
}
