// Finds a page's examples, and turns what their comments claim into assertions.
//
// After a statement, `// => VALUE` claims its value: that of an expression, of the one variable that
// it declares, or of what it logs. VALUE is JavaScript. `// throws CODE` claims an OpError's code.
import ts from 'typescript';

const CLAIM = /\/\/ (=>|throws) (.+)/g;

export const blocksOf = (page) =>
  [...page.matchAll(/^```js\n(.*?)^```/gms)].map(({ 1: code, index }) => ({
    line: page.slice(0, index).split('\n').length,
    code,
  }));

function statementsByEnd(code) {
  const statements = new Map();
  const visit = (node) => {
    if (ts.isExpressionStatement(node) || ts.isVariableStatement(node))
      statements.set(node.end, node);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('example.mjs', code, ts.ScriptTarget.Latest, true));
  return statements;
}

function checking(statement, verb, claim) {
  const text = statement.getText();
  if (verb === 'throws')
    return `await assert.rejects(async () => { ${text} }, { code: '${claim}' });`;
  const equal = (actual) => `assert.deepStrictEqual(${actual.getText()}, ${claim});`;
  if (ts.isVariableStatement(statement))
    return `${text} ${equal(statement.declarationList.declarations[0].name)}`;
  const { expression } = statement;
  return equal(text.startsWith('console.log(') ? expression.arguments[0] : expression);
}

export function withChecks(code) {
  const statements = statementsByEnd(code);
  let checked = code;
  // From the end, so that earlier positions stay right.
  for (const { 0: comment, 1: verb, 2: claim, index } of [...code.matchAll(CLAIM)].reverse()) {
    const statement = statements.get(code.slice(0, index).trimEnd().length);
    if (!statement) throw new Error(`"${comment}" follows no statement`);
    checked =
      checked.slice(0, statement.getStart()) +
      checking(statement, verb, claim) +
      checked.slice(statement.end);
  }
  return `import assert from 'node:assert'; ${checked}`;
}
