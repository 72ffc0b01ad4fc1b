// Gives up the engine's objects for handles that have been idle, which are nearly all garbage.
import { Cell } from './cells.js';
import { clock, owners, SkeletonHandle, type Handle, type Owner } from './handles.js';
import { keepHandle } from './keeping.js';
import { engine } from './native.js';

// Larger data is not copied out just because its handle is idle. The heap's own budget sees to it.
const MOST_COPIED_BYTES = 16 * 1024;
// A skeleton is costly to build again, and programs keep few.
const SKELETONS_KEPT = 1024;
const MOST_PATIENCE = 2 ** 17;

// How many more handles pass between sweeps, because some were given up too soon.
let patience = 0;

export function noteRebuilt(): void {
  patience = Math.min(patience + 2, MOST_PATIENCE);
}

function isWorthEvicting(handle: Handle): boolean {
  if (handle instanceof SkeletonHandle) return SkeletonHandle.unsettled > SKELETONS_KEPT;
  const data = handle.items[0];
  if (data instanceof Cell && (data.remote || (data.isResident && data.bytes > MOST_COPIED_BYTES)))
    return false;
  // Otherwise it would free nothing. And a value that is in a graph must stay the node that it is.
  return engine().native.Promises.isOnlyHolder(handle.id) === 1;
}

function evict(handle: Handle): boolean {
  if (!handle.maker || !isWorthEvicting(handle)) return false;
  if (!keepHandle(handle)) {
    handle.maker = undefined;
    return false;
  }
  if (handle instanceof SkeletonHandle) SkeletonHandle.unsettled--;
  handle.release();
  return true;
}

/** Evicts what has not been used since `idleSince`, and returns how many that was. */
function sweep(owner: Owner, idleSince: number): number {
  const { handles } = owner;
  const kept = [];
  let [evicted, stuck] = [0, 0];
  // The newest first, since those hold the older ones.
  for (let at = handles.length - 1; at >= 0; at--) {
    const handle = handles[at];
    if (handle.owner !== owner) continue;
    const isIdle = handle.usedAt < idleSince;
    if (isIdle && evict(handle)) evicted++;
    else kept.push(handle);
    if (isIdle && handle.id !== 0) stuck++;
  }
  owner.handles = kept.reverse();
  owner.survivors = kept.length;
  owner.sweptAt = ++clock.now;
  const period = owner.period + patience;
  // What stays is looked at ever more rarely, so that the time stays linear.
  owner.sweepAt = kept.length + Math.max(period, stuck);
  patience = Math.max(0, patience - (period >> 6));
  return evicted;
}

/** Whether many of the handles since the last sweep are still its own. */
function isPilingUp(owner: Owner): boolean {
  const { handles, survivors } = owner;
  let alive = 0;
  for (let at = survivors; at < handles.length; at++) if (handles[at].owner === owner) alive++;
  return 4 * alive > handles.length - survivors;
}

export function sweepIfDue(): void {
  // A loop may work in a scope, and hand each result out of it.
  for (const owner of owners) {
    if (owner.handles.length < owner.sweepAt) continue;
    if (isPilingUp(owner)) {
      sweep(owner, owner.sweptAt);
      continue;
    }
    // The loop disposes its values, and the list only has to forget those.
    const room = owner.sweepAt - owner.survivors;
    owner.handles = owner.handles.filter((handle) => handle.owner === owner);
    owner.survivors = Math.min(owner.survivors, owner.handles.length);
    owner.sweepAt = owner.survivors + room;
  }
}

/** For when memory has run out. Returns whether there were enough to be worth trying again. */
export function sweepAll(): boolean {
  const idleSince = clock.now;
  return owners.reduceRight((evicted, owner) => evicted + sweep(owner, idleSince), 0) > 1000;
}
