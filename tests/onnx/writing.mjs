// Writes small models.
import { create, toBinary } from '@bufbuild/protobuf';
import { Tensor } from 'lazuli';
import { ModelProtoSchema } from 'onnx-buf';

export const DTYPES = {
  1: 'f32',
  2: 'u8',
  3: 'i8',
  4: 'u16',
  5: 'i16',
  6: 'i32',
  7: 'i64',
  9: 'bool',
  10: 'f16',
  11: 'f64',
  12: 'u32',
  13: 'u64',
  16: 'bf16',
};
export const typeOf = (dtype) => Number(Object.keys(DTYPES).find((type) => DTYPES[type] === dtype));

const tensorMessage = (name, x) =>
  x.dtype
    ? { name, dataType: typeOf(x.dtype), dims: x.shape.map(BigInt), rawData: x.bytes() }
    : { name, ...x };

/** Marks a whole number as a float attribute. */
export const float = (f) => ({ type: 1, f });

function attribute([name, value]) {
  if (typeof value === 'number')
    return { name, ...(value % 1 === 0 ? { type: 2, i: BigInt(value) } : float(value)) };
  if (typeof value === 'string') return { name, type: 3, s: Buffer.from(value) };
  if (value instanceof Tensor) return { name, type: 4, t: tensorMessage('', value) };
  if (value.node) return { name, type: 5, g: value };
  if (!Array.isArray(value)) return { name, ...value };
  if (typeof value[0] === 'string')
    return { name, type: 8, strings: value.map((text) => Buffer.from(text)) };
  return value.every(Number.isInteger)
    ? { name, type: 7, ints: value.map(BigInt) }
    : { name, type: 6, floats: value };
}

/** From `'y, z = Operator(a, , c)'`. A domain goes before the operator, with a dot. */
export function node(text, attributes = {}) {
  const [, outputs, domain = '', opType, inputs] = /^(.*) = (?:(.*)\.)?(\w+)\((.*)\)$/.exec(text);
  const names = (list) => (list === '' ? [] : list.split(',').map((name) => name.trim()));
  return {
    domain,
    opType,
    input: names(inputs),
    output: names(outputs),
    attribute: Object.entries(attributes).map(attribute),
  };
}

/** From `'f32'`, or with a shape, `'f32[batch, 3]'`. */
function port([name, text]) {
  const [, dtype, sizes] = /^(\w+)(?:\[(.*)\])?$/.exec(text);
  const dim = (sizes ? sizes.split(', ') : []).map((size) => ({
    value: /^\d/.test(size)
      ? { case: 'dimValue', value: BigInt(size) }
      : { case: 'dimParam', value: size },
  }));
  return {
    name,
    type: {
      value: {
        case: 'tensorType',
        value: { elemType: typeOf(dtype), shape: sizes === undefined ? undefined : { dim } },
      },
    },
  };
}

export const graph = ({ inputs = {}, weights = {}, nodes, outputs = { y: 'f32' } }) => ({
  name: 'test',
  input: Object.entries(inputs).map(port),
  initializer: Object.entries(weights).map(([name, x]) => tensorMessage(name, x)),
  node: nodes.map((each) => (typeof each === 'string' ? node(each) : each)),
  output: Object.entries(outputs).map(port),
});

export function modelBytes({ opset = 21, functions, ...parts }) {
  const opsetImport = [
    { version: BigInt(opset) },
    ...['com.microsoft', 'local'].map((domain) => ({ domain, version: 1n })),
  ];
  const own = functions?.map((each) => ({ domain: 'local', opsetImport, ...each }));
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 10n, opsetImport, graph: graph(parts), functions: own }),
  );
}
