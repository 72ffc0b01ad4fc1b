// What a schedule has the driver do, and when each buffer can be let go.
import type { Buffer } from '../shaders/access.js';
import type { Dispatch } from '../shaders/shader.js';
import type { Size } from '../shaders/sizes.js';

/** Records the words that an assignment is about to overwrite, in a part of the run's log. */
export interface Undo {
  dispatches: Dispatch[];
  offset: Size;
  bytes: Size;
}

/** `output` starts as a copy of `base`, or if nothing else needs that as its very memory. */
export interface Assign {
  kind: 'assign';
  base: Buffer;
  output: Buffer;
  /** With this, so it can if `base` is kept data. */
  undo?: Undo;
  isLastUse?: boolean;
}

export interface Loop {
  kind: 'loop';
  /** The most steps, or the buffer that has that. */
  count: Size | Buffer;
  body: Command[];
  /** A flag after which further steps change nothing. */
  stopped?: Buffer;
}

export type Command =
  | Dispatch
  | Assign
  | Loop
  | { kind: 'move'; from: Buffer; to: Buffer }
  | { kind: 'download' | 'release'; buffer: Buffer };

/** The id of the buffer that `Undo`s write to. */
export const LOG = -1;

export function dispatchesOf(command: Command): Dispatch[] {
  if (command.kind === 'loop') return command.body.flatMap(dispatchesOf);
  if (command.kind === 'assign') return command.undo?.dispatches ?? [];
  return command.kind === 'dispatch' ? [command] : [];
}

/** The buffers whose contents a command needs, or writes. */
export function usesOf(command: Command): Buffer[] {
  switch (command.kind) {
    case 'dispatch':
      return command.windows.map(({ buffer }) => buffer).filter(({ id }) => id !== LOG);
    case 'assign':
      return [command.base, command.output, ...dispatchesOf(command).flatMap(usesOf)];
    case 'loop': {
      const { count, body } = command;
      return [
        ...(typeof count === 'object' && 'id' in count ? [count] : []),
        ...body.flatMap(usesOf),
      ];
    }
    case 'move':
      return [command.from];
    case 'download':
    case 'release':
      return [command.buffer];
  }
}

/** Releases each buffer that `ends` after its last use, in lists of commands that run in turn. */
export function withReleases(lists: Command[][], ends: (buffer: Buffer) => boolean): Command[][] {
  const isUsedLater = new Set<Buffer>();
  const releasing = (command: Command): Command[] => {
    const last = [...new Set(usesOf(command))].filter(
      (each) => ends(each) && !isUsedLater.has(each),
    );
    for (const buffer of last) isUsedLater.add(buffer);
    if (command.kind === 'assign') command.isLastUse = last.includes(command.base);
    return [...last.map((buffer): Command => ({ kind: 'release', buffer })), command];
  };
  return lists
    .toReversed()
    .map((commands) => commands.toReversed().flatMap(releasing).reverse())
    .reverse();
}
