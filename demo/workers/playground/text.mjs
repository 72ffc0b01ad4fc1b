// Any value as text, for results and for the console.
import { Dim, SkeletonPromise, Tensor, TensorPromise } from 'lazuli';

const MOST_CHARACTERS = 10_000;
const MOST_ITEMS = 100;
const LINE_WIDTH = 40;

// The class is not exported.
export const isModel = (value) => Array.isArray(value?.outputs) && 'weights' in value;

export const typeText = ({ dtype, shape = ['…'] }) => `${dtype}[${shape.join(', ')}]`;

const keyText = (key) => (/^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key));

function modelText({ inputs, outputs }) {
  const list = (ports) => ports.map((port) => `  ${port.name}: ${typeText(port)}`);
  const samples = inputs.map(({ name, dtype, shape = [] }) => {
    const sizes = shape.map((size) => (size instanceof Dim ? 1 : size));
    return `  ${keyText(name)}: ones([${sizes.join(', ')}], { dtype: '${dtype}' }),`;
  });
  return [
    ...['ONNX model', '', 'Inputs', ...list(inputs), '', 'Outputs', ...list(outputs)],
    ...['', 'To try it, add', '.run({', ...samples, '})'],
  ].join('\n');
}

/** `budget` counts down the items that may yet be written, over all levels. */
function listText([open, close], items, itemText, budget) {
  const texts = [];
  for (const item of items) {
    if (texts.length === MOST_ITEMS || budget.items-- <= 0) {
      texts.push('…');
      break;
    }
    texts.push(itemText(item));
  }
  if (texts.length === 0) return open.trimEnd() + close.trimStart();
  const line = texts.join(', ');
  const isFlat = line.length <= LINE_WIDTH || (open.endsWith('[') && !/[[{]/.test(line));
  if (isFlat && !line.includes('\n')) return open + line + close;
  return `${open.trimEnd()}\n${texts.join(',\n').replace(/^/gm, '  ')}\n${close.trimStart()}`;
}

function objectText(value, parents, budget) {
  const inner = (item) => nestedText(item, [...parents, value], budget);
  const kind = value.constructor?.name;
  if (value instanceof Map) {
    const entryText = ([key, item]) => `${inner(key)} => ${inner(item)}`;
    return listText(['Map { ', ' }'], value, entryText, budget);
  }
  if (Array.isArray(value)) return listText(['[', ']'], value, inner, budget);
  if (value instanceof Set || (ArrayBuffer.isView(value) && 'length' in value))
    return listText([`${kind} [`, ']'], value, inner, budget);
  if (typeof value.toString === 'function' && value.toString !== Object.prototype.toString)
    return String(value);
  const fieldText = ([key, item]) => `${keyText(key)}: ${inner(item)}`;
  return listText(['{ ', ' }'], Object.entries(value), fieldText, budget);
}

function nestedText(value, parents, budget) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return `[function ${value.name}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof TensorPromise) return String(value.materialize());
  if (value instanceof Tensor || value instanceof SkeletonPromise) return String(value);
  if (isModel(value)) return modelText(value);
  return parents.includes(value) ? '[circular]' : objectText(value, parents, budget);
}

/** It computes the promises that it meets, since their values are what a visitor wants to see. */
export function textOf(value) {
  const text =
    typeof value === 'string' ? value : nestedText(value, [], { items: MOST_CHARACTERS });
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
}
