// The JavaScript runtimes that the tests use. Each function gives a path, or undefined.
import { join } from 'node:path';
import { findOnPath } from './commands.mjs';
import { condaEnvironment } from './conda.mjs';

// The oldest supported Node lacks relaxed SIMD, so the two of them load all four builds.
export const OLDEST_NODE = 20;
export const CURRENT_NODE = 26;

function fromConda(program, version) {
  const prefix = condaEnvironment(version);
  return prefix && join(prefix, 'bin', program);
}

export function findNode(version) {
  const running = Number.parseInt(process.versions.node);
  if (Math.min(running, CURRENT_NODE) === version) return process.execPath;
  return fromConda('node', `nodejs=${version}`);
}

export const findDeno = () => findOnPath('deno') ?? fromConda('deno', 'deno=2');
export const findBun = () => findOnPath('bun') ?? fromConda('bun', 'bun=1');
