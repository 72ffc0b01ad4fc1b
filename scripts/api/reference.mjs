// Writes the API reference as Markdown, and finds the names that lack a sentence.
import { publicNames } from './public-names.mjs';

const INTRODUCTION = `# API reference

Every public name, from the doc comments in \`js/\`; \`npm run docs\` writes this page. Signatures leave out
the generics that infer dtypes. An operation with no result type here gives a \`TensorPromise\`, or a
\`SkeletonPromise\` if a slot or a symbolic size is beneath it. [Operations](operations.md) has the rules that they share.`;

// The groups of methods divide the many members of `Value` into topics.
const MANY_MEMBERS = 40;
const TOPICS = {
  ValueBase: 'Shape and dtype',
  Owned: 'Release',
  ReductionMethods: 'Reductions',
  ProductMethods: 'Products',
  GradientMethods: 'Gradients',
};
const topicOf = (base) => TOPICS[base] ?? base.replace(/Methods$/, '');

const byName = (a, b) => a.name.localeCompare(b.name, 'en');
const oneLine = (text) => text.replace(/\s+/g, ' ');
const membersOf = ({ groups }) => groups.flatMap(({ members }) => members);

function item(entry) {
  const signatures = entry.signatures.map((signature) => `\`${signature}\``).join(', ');
  const base = entry.base ? ` Extends \`${entry.base}\`.` : '';
  const fields = membersOf(entry).map((member) => `\n  ${item(member)}`);
  return `- ${signatures} — ${oneLine(entry.sentence)}${base}${fields.join('')}`;
}
const list = (entries) => entries.map(item).join('\n');

function section(entry) {
  const { name, sentence, base, groups } = entry;
  const filled = groups.filter(({ members }) => members.length > 0);
  const body =
    membersOf(entry).length < MANY_MEMBERS
      ? [list(membersOf(entry))]
      : [
          list(filled.filter(({ title }) => title === name).flatMap(({ members }) => members)),
          ...filled
            .filter(({ title }) => title !== name)
            .reverse()
            .flatMap(({ title, members }) => [`#### ${topicOf(title)}`, list(members)]),
        ];
  return [`### ${name}`, oneLine(sentence) + (base ? ` Extends \`${base}\`.` : ''), ...body];
}

function chapter({ name, exported, mentioned }) {
  const ofKind = (kind) => exported.filter((entry) => entry.kind === kind).sort(byName);
  const listed = (title, entries) => (entries.length > 0 ? [`### ${title}`, list(entries)] : []);
  return [
    `## \`${name}\``,
    ...listed('Functions', ofKind('function')),
    ...[...ofKind('namespace'), ...ofKind('class')].flatMap(section),
    ...listed('Types', ofKind('type')),
    ...listed('Types that only signatures name', mentioned.sort(byName)),
  ];
}

export function apiReference() {
  const entryPoints = publicNames();
  const undocumented = entryPoints
    .flatMap(({ exported, mentioned }) => [...exported, ...mentioned])
    .flatMap((entry) => [entry, ...membersOf(entry)])
    .filter(({ sentence }) => !/\S.*\.$/s.test(sentence.trim()))
    .map(({ file, name }) => `${file}: ${name}`);
  const text = [INTRODUCTION, ...entryPoints.flatMap(chapter)].filter(Boolean).join('\n\n');
  return { text: `${text}\n`, undocumented: [...new Set(undocumented)].sort() };
}
