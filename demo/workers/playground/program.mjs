// Turns the visitor's code, which is a module, into a function that gives its last expression.
import { parse } from 'acorn';

const SOURCE_NAME = 'typed-code';
const IMPORT = '$import';

// An error from deep in Lazuli must still reach back to the visitor's line.
Error.stackTraceLimit = 100;

const parseModule = (code) =>
  parse(code, { ecmaVersion: 'latest', sourceType: 'module', locations: true });

export function isVariableName(word) {
  try {
    return Boolean(parseModule(`let ${word} = 0`));
  } catch {
    return false;
  }
}

/** Adds the line of the visitor's code from which `error` came, if its stack has one. */
export function located(error) {
  const line = new RegExp(`${SOURCE_NAME}:(\\d+)`).exec(error?.stack)?.[1];
  return line ? Object.assign(error, { line: Number(line) }) : error;
}

const syntaxError = (message, line) => Object.assign(new SyntaxError(message), { line });

function statementsOf(code) {
  try {
    return parseModule(code).body.filter(({ type }) => type !== 'EmptyStatement');
  } catch (error) {
    throw syntaxError(error.message.replace(/ \(\d+:\d+\)$/, ''), error.loc?.line);
  }
}

function importAsDeclarations({ source, specifiers }) {
  const bindings = specifiers.map(({ type, local, imported }) => {
    const name = imported ? JSON.stringify(imported.name ?? imported.value) : "'default'";
    const which = type === 'ImportNamespaceSpecifier' ? '' : `, ${name}`;
    return `const ${local.name} = await ${IMPORT}(${source.raw}${which});`;
  });
  return bindings.join('') || `await ${IMPORT}(${source.raw});`;
}

/** Every statement keeps its lines, so that errors name the right one. */
function rewrite(code, statement, isLast) {
  const { type, start, end, loc, expression, declaration } = statement;
  if (type === 'ImportDeclaration')
    return importAsDeclarations(statement) + '\n'.repeat(loc.end.line - loc.start.line);
  if (type === 'ExportNamedDeclaration' && declaration)
    return code.slice(start + 'export'.length, end);
  if (type.startsWith('Export'))
    throw syntaxError('Nothing imports this code, so leave out the export', loc.start.line);
  const text = code.slice(start, end);
  return isLast && expression ? `;return (${text.replace(/;$/, '')});` : text;
}

function namesIn(pattern) {
  if (pattern?.type === 'Identifier') return [pattern.name];
  const { declarations, elements, properties, declaration, id, left, argument, value } =
    pattern ?? {};
  const inner = declaration ?? id ?? left ?? argument ?? value;
  return (declarations ?? elements ?? properties ?? (inner ? [inner] : [])).flatMap(namesIn);
}

export class Program {
  #body = '';
  /** The names that its top level declares. */
  declared;

  constructor(code) {
    const statements = statementsOf(code);
    let copied = 0;
    for (const statement of statements) {
      this.#body += code.slice(copied, statement.start);
      this.#body += rewrite(code, statement, statement === statements.at(-1));
      copied = statement.end;
    }
    this.declared = statements.filter(({ type }) => type.endsWith('Declaration')).flatMap(namesIn);
  }

  /** `importFrom(module, name)` stands for `import`, and gives the whole module if there is no name. */
  async run(variables, importFrom) {
    const parameters = `{ ${Object.keys(variables).join(', ')} }, ${IMPORT}`;
    const source = `(${parameters}) => async () => {${this.#body}\n}\n//# sourceURL=${SOURCE_NAME}`;
    try {
      return await globalThis.eval(source)(variables, importFrom)();
    } catch (error) {
      throw located(error);
    }
  }
}
