// The names that the playground's editor completes, with their signatures and doc comments.
import * as lazuli from 'lazuli';
import { publicNames } from '../scripts/api/public-names.mjs';

// Those with the most used methods come first, since a name keeps its first description.
const FIRST_CLASSES = ['Value', 'Runnable', 'Tensor'];

const membersOf = ({ groups }) => groups.flatMap(({ members }) => members);

const brief = ({ name, signatures, sentence }) => ({
  name: name.split('.').at(-1),
  signatures,
  sentence: sentence.replace(/\s+/g, ' ').replaceAll('`', ''),
});

/** `globals`, the members of each of the `namespaces`, and the `members` of all classes. */
export function completedNames() {
  const entryPoints = publicNames();
  const { exported } = entryPoints.find(({ name }) => name === 'lazuli');
  const { exported: onnx } = entryPoints.find(({ name }) => name === 'lazuli/onnx');
  const classes = [...exported, ...onnx].filter(({ kind }) => kind === 'class');
  const first = FIRST_CLASSES.flatMap((name) => classes.filter((entry) => entry.name === name));
  const members = [...first, ...classes]
    .flatMap(membersOf)
    .filter(({ name }) => /^\w+$/.test(name));
  return {
    // Some classes are exported as types alone.
    globals: exported.filter(({ name }) => name in lazuli).map(brief),
    namespaces: Object.fromEntries(
      exported
        .filter(({ kind }) => kind === 'namespace')
        .map((entry) => [entry.name, membersOf(entry).map(brief)]),
    ),
    members: members
      .filter((member) => member === members.find(({ name }) => name === member.name))
      .map(brief),
  };
}
