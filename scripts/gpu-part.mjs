// Finds the engine's functions that run only once a GPU is in use, so that they can load then.

const WAYS_IN = ['::scheduleForGpu\\28', '::placeBesideGpu\\28'];

function reachedFrom(starts, callees, avoided = []) {
  const reached = new Set(starts);
  for (const name of reached) {
    for (const callee of callees.get(name) ?? [])
      if (!avoided.includes(callee)) reached.add(callee);
  }
  return reached;
}

/** `dot` is what Binaryen's `--print-call-graph` prints. */
export function gpuFunctions(dot) {
  const callees = new Map();
  for (const [, from, to] of dot.matchAll(/^ {2}"(.+)" -> "(.+)";/gm))
    callees.set(from, (callees.get(from) ?? new Set()).add(to));
  const styled = (style) =>
    Array.from(dot.matchAll(new RegExp(`^ {2}"([^"]+)" \\[.*${style}`, 'gm')), ([, name]) => name);
  const defined = styled('white');
  const waysIn = WAYS_IN.map((part) => {
    const found = defined.find((name) => name.split('<')[0].includes(part));
    if (!found) throw new Error(`The engine has no function ${part}`);
    return found;
  });
  // The shader writers also reach each other through the table.
  waysIn.push(...defined.filter((name) => /^lazuli::wgsl::(write|partsOf)/.test(name)));
  const beneath = reachedFrom(waysIn, callees);
  // Gray functions are exports, and rounded ones are in the table.
  const others = [
    ...styled('(gray|rounded)').filter((name) => !waysIn.includes(name)),
    ...defined.filter((name) => !beneath.has(name)),
  ];
  const needed = reachedFrom(others, callees, waysIn);
  return defined.filter((name) => !needed.has(name));
}
