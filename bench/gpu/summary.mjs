// The ratio is the faster peer's time over Lazuli's on the GPU: above 1 is a win.

import { divide, leastBy } from '../summary.mjs';
import { LAZULI_GPU, PEERS } from './libraries.mjs';

export const TARGETS = { expression: 1.2, program: 1, meanOfPrograms: 1.5 };

export function compareWorkload({ name, title, isProgram, measurements }) {
  const times = Object.fromEntries(measurements.map(({ library, ms }) => [library, ms]));
  const timedPeers = PEERS.map((peer) => peer.name).filter((peer) => times[peer]);
  const bestPeer = leastBy(timedPeers, (peer) => times[peer]);
  return {
    name,
    title,
    isProgram,
    times,
    bestPeer,
    ratio: divide(times[bestPeer], times[LAZULI_GPU.name]),
  };
}
