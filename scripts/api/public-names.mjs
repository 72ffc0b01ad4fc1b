// Reads the public names, their signatures and their doc comments from the built declarations.
//
// A name is `{ name, kind, signatures, sentence, file, groups, base }`. A group is
// `{ title, members }`, and its members are names too.
import { relative } from 'node:path';
import ts from 'typescript';
import { root } from '../commands.mjs';
import { COMPILER_OPTIONS, ENTRY_POINTS } from './entry-points.mjs';

const HIDDEN = ts.ModifierFlags.Private | ts.ModifierFlags.Protected;

const program = ts.createProgram(
  ENTRY_POINTS.map(({ types }) => types),
  ts.convertCompilerOptionsFromJson(COMPILER_OPTIONS, root).options,
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const resolved = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
const isOurs = (node) => !program.isSourceFileDefaultLibrary(node.getSourceFile());
const exportsOf = ({ types }) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types)));
const EXPORTED = new Set(ENTRY_POINTS.flatMap(exportsOf).map(resolved));

const targetOf = (node) =>
  ts.isTypeReferenceNode(node) ? resolved(checker.getSymbolAtLocation(node.typeName)) : undefined;
const isTypeParameter = (symbol) => Boolean(symbol?.flags & ts.SymbolFlags.TypeParameter);
const isUnexported = (symbol) =>
  symbol && !isTypeParameter(symbol) && !EXPORTED.has(symbol) && isOurs(symbol.declarations[0]);
const mentions = (node, matches) =>
  matches(targetOf(node)) || Boolean(ts.forEachChild(node, (child) => mentions(child, matches)));

/** Unexported types that arguments have, whose fields users must still know. */
const mentioned = new Set();

/** A type without its generics, which serve inference and would drown a reader. */
function spell(type) {
  const simplify = (context) =>
    function visit(node) {
      const target = targetOf(node);
      if (isTypeParameter(target)) {
        const { constraint } = target.declarations[0];
        return constraint ? visit(constraint) : node;
      }
      if (target?.name === 'ValueBase') return ts.factory.createTypeReferenceNode('Value');
      if (isUnexported(target)) mentioned.add(target);
      const isGeneric = target && isOurs(target.declarations[0]) && target.name !== 'Nested';
      if (isGeneric && mentions(node, isTypeParameter))
        return ts.factory.createTypeReferenceNode(target.name);
      return ts.visitEachChild(node, visit, context);
    };
  const [simple] = ts.transform(type, [simplify]).transformed;
  return printer
    .printNode(ts.EmitHint.Unspecified, simple, type.getSourceFile())
    .replace(/import\(".*?"\)\./g, '')
    .replace(/\s+/g, ' ')
    .replace(/; }/g, ' }')
    .replace(/(?<=\[) | (?=\])/g, '');
}

/** Left out where it is computed from the arguments. */
function typeSuffix(type) {
  if (!type) return '';
  const isComputed = (symbol) =>
    isUnexported(symbol) && ts.isTypeAliasDeclaration(symbol.declarations[0]);
  const hides = ts.isIndexedAccessTypeNode(type) || ts.isConditionalTypeNode(type);
  return hides || (mentions(type, isTypeParameter) && mentions(type, isComputed))
    ? ''
    : `: ${spell(type)}`;
}

function signatureOf(name, { parameters, type }) {
  const spelt = parameters
    .filter((parameter) => parameter.name.getText() !== 'this')
    .map(
      (parameter) =>
        `${parameter.dotDotDotToken ? '...' : ''}${parameter.name.getText()}` +
        `${parameter.questionToken ? '?' : ''}: ${spell(parameter.type)}`,
    );
  return `${name}(${spelt.join(', ')})${typeSuffix(type)}`;
}

const commentOf = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(checker));

function groupOf(title, properties, prefix = '') {
  const members = properties
    .filter((member) => member.declarations?.some(isOurs))
    .filter((member) => !(ts.getCombinedModifierFlags(member.declarations[0]) & HIDDEN))
    .map((member) => [member, ts.getNameOfDeclaration(member.declarations[0])])
    // Of the members under symbols, only the well-known ones can be named by users.
    .filter(([, name]) => name && /^(\w|\[Symbol\.)/.test(name.getText()))
    .map(([member, name]) => describe(member, prefix + name.getText()));
  return { title, members };
}

const ownerOf = (member) => checker.getTypeAtLocation(member.parent).symbol;

const basesOf = (symbol) => checker.getBaseTypes(checker.getDeclaredTypeOfSymbol(symbol));
const hasEntry = (type) => type.aliasSymbol || !isUnexported(type.symbol);

/** The members of a class or an interface, and of the bases that have no entry of their own. */
function groupsOf(symbol) {
  const groups = [];
  const seen = new Set();
  let base;
  function visit(owner, isListed) {
    if (seen.has(owner)) return;
    seen.add(owner);
    for (const type of basesOf(owner)) {
      if (hasEntry(type)) base ??= (type.aliasSymbol ?? type.symbol).name;
      if (!type.aliasSymbol) visit(type.symbol, isListed && !hasEntry(type));
    }
    if (!isListed) return;
    const own = checker
      .getDeclaredTypeOfSymbol(owner)
      .getProperties()
      .filter((member) => member.declarations?.some((node) => ownerOf(node) === owner));
    const statics = [...(owner.exports?.values() ?? [])];
    groups.unshift(groupOf(owner.name, own), groupOf(symbol.name, statics, `${symbol.name}.`));
  }
  visit(symbol, true);
  return { groups, base };
}

function describe(symbol, name) {
  const [declaration] = symbol.declarations;
  const file = relative(root, declaration.getSourceFile().fileName)
    .replace(/^dist/, 'js')
    .replace(/d\.ts$/, 'ts');
  const common = { name, file, sentence: commentOf(symbol), signatures: [name], groups: [] };
  if (symbol.flags & ts.SymbolFlags.Class) return { ...common, kind: 'class', ...groupsOf(symbol) };
  if (ts.isInterfaceDeclaration(declaration))
    return { ...common, kind: 'type', ...groupsOf(symbol) };
  if (ts.isTypeAliasDeclaration(declaration))
    return { ...common, kind: 'type', signatures: [aliasOf(name, declaration)] };

  const type = checker.getTypeOfSymbol(symbol);
  const calls = type.getCallSignatures();
  if (calls.length > 0) {
    const signatures = calls.map((call) => signatureOf(name, call.declaration));
    const sentence = common.sentence || (type.symbol ? commentOf(type.symbol) : '');
    return { ...common, kind: 'function', signatures, sentence };
  }
  if (!(symbol.flags & ts.SymbolFlags.ClassMember)) {
    const groups = [groupOf(name, type.getProperties(), `${name}.`)];
    return { ...common, kind: 'namespace', groups };
  }
  const optional = declaration.questionToken ? '?' : '';
  return { ...common, kind: 'field', signatures: [name + optional + typeSuffix(declaration.type)] };
}

function aliasOf(name, { type, typeParameters }) {
  const isQuery = ts.isTypeOperatorNode(type) && ts.isTypeQueryNode(type.type);
  if (isQuery) {
    const flags = ts.TypeFormatFlags.InTypeAlias | ts.TypeFormatFlags.NoTruncation;
    const members = checker.typeToString(checker.getTypeFromTypeNode(type), undefined, flags);
    return `${name} = ${members.replaceAll('"', "'")}`;
  }
  const isComputed = typeParameters || ts.isConditionalTypeNode(type) || ts.isMappedTypeNode(type);
  return isComputed ? name : `${name} = ${spell(type)}`;
}

/** Each entry point with its `exported` names, and the `mentioned` types that it does not export. */
export function publicNames() {
  const listed = new Set();
  return ENTRY_POINTS.map((entry) => {
    const exported = exportsOf(entry).map((symbol) => describe(resolved(symbol), symbol.name));
    const others = [];
    // Iterating a set reaches what is added on the way.
    for (const symbol of mentioned) {
      if (!listed.has(symbol)) others.push(describe(symbol, symbol.name));
      listed.add(symbol);
    }
    return { name: entry.name, exported, mentioned: others };
  });
}
