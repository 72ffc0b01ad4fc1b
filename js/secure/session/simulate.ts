// The synchronous session: every party in one process, with no privacy between them.
import { describe, isPlainObject } from '../../base/arguments.js';
import { refuse } from '../language/held.js';
import { refuseOverflow } from '../language/overflow.js';
import { Party, type Inputs, type Outputs } from './party.js';
import { wireBytesOf, type Program } from './program.js';
import { randomBytes } from '../transport/randomness.js';

export function simulate(
  program: Program,
  inputs: Readonly<Record<string, Inputs>> = {},
): Record<string, Outputs> {
  if (!isPlainObject(inputs))
    refuse('simulate', "the inputs must be a plain object, with each host's under its name");
  const stranger = Object.keys(inputs).find((name) => !program.parties.has(name));
  if (stranger !== undefined)
    refuse('simulate', `${describe(stranger)} has no part in this computation`);

  const parties = new Map(
    [...program.parties].map(([name, part]) => [name, new Party('simulate', part)]),
  );
  const steps = [...parties.values()]
    .flatMap((party) => party.program.stages.map((stage) => ({ party, stage })))
    .sort((a, b) => a.stage.round - b.stage.round);
  // No key is needed where every holder of a mask can be handed the same bytes.
  const draws = new Map<number, { bytes?: Uint8Array; unread: number }>();
  for (const { name, inputs: sources } of program.nodes) {
    if (name === 'mask')
      draws.set(sources[0], { unread: (draws.get(sources[0])?.unread ?? 0) + 1 });
  }

  try {
    for (const [name, party] of parties)
      party.supply(Object.hasOwn(inputs, name) ? inputs[name] : {});
    for (const { party, stage } of steps) {
      for (const mask of party.missingMasks(stage)) {
        const draw = draws.get(mask.inputs[0]) as { bytes?: Uint8Array; unread: number };
        party.take(mask, (draw.bytes ??= randomBytes(wireBytesOf(mask))));
        if (--draw.unread === 0) draws.delete(mask.inputs[0]);
      }
      const payloads = party.conclude(stage, stage.skeleton.run(party.argumentsFor(stage)));
      stage.sends.forEach((parcel, i) => parties.get(parcel.to)?.unpack(parcel, payloads[i]));
    }
    return Object.fromEntries(
      [...parties].map(([name, party]) => [
        name,
        party.takeOutputs() ?? refuseOverflow('simulate', program.checks),
      ]),
    );
  } finally {
    for (const party of parties.values()) party.dispose();
  }
}
