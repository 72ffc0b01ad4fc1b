// How far apart a program's parties are. An owner and a receiver meet only through the members.
import type { Program } from './program.js';

const reaches = new WeakMap<Program, number>();

function hopsFrom(program: Program, origin: string): number {
  // Iterating a map reaches what is added on the way, nearest first.
  const hops = new Map([[origin, 0]]);
  for (const [name, count] of hops) {
    for (const peer of program.party(name).peers) if (!hops.has(peer)) hops.set(peer, count + 1);
  }
  return Math.max(...hops.values());
}

/** The most hops that word needs to get from one party to another. */
export function reachOf(program: Program): number {
  let reach = reaches.get(program);
  if (reach === undefined) {
    reach = Math.max(...[...program.parties.keys()].map((name) => hopsFrom(program, name)));
    reaches.set(program, reach);
  }
  return reach;
}
