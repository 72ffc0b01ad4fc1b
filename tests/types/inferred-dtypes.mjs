// The types restate the engine's rules for result dtypes. This writes a program that compiles only
// if the two agree, for every operation and dtype that the engine accepts.
import * as lazuli from 'lazuli';
import { DTYPES as COMMON } from '../api/support/random.mjs';

const DTYPES = [...COMMON, 'bf16', 'c64', 'c128'];
const UNARY =
  'real imag conj angle neg abs sign relu floor round exp sqrt sigmoid not isNaN sum prod mean max maxAbs any logSumExp variance std argmin cumsum cumprod cummax softmax logSoftmax sort argsort'.split(
    ' ',
  );
const BINARY = 'add sub mul div floorDiv mod pow maximum atan2 less and shiftLeft clampMin'.split(
  ' ',
);

function* expressionsOn(x) {
  for (const name of UNARY) yield `${x}.${name}()`;
  for (const operand of ['1', '1n', 'true', 'n', '{ re: 1, im: 1 }', x, 'i8']) {
    for (const name of BINARY) yield `${x}.${name}(${operand})`;
    yield `bool.where(${operand}, ${x})`;
    yield `${x}.clamp(${operand}, 1)`;
  }
  for (const y of DTYPES)
    yield* [
      `${x}.add(${y})`,
      `${x}.div(${y})`,
      `${x}.matmul(${y})`,
      `concat([${x}, ${y}])`,
      `complex(${x}, ${y})`,
    ];
}

const SCALARS = ['1', '1n', 'true', 'n'];
const ORDERS = [
  'u16, i8, f16',
  'f16, u16, i8',
  'i8, f16, u16',
  'u8, i8, f16',
  'f16, i8, u8',
  'u16, i16, f32',
  'u16, i8, c64',
];
const EXPRESSIONS = [
  ...DTYPES.flatMap((dtype) => [...expressionsOn(dtype)]),
  ...SCALARS.flatMap((a) => SCALARS.map((b) => `bool.where(${a}, ${b})`)),
  ...ORDERS.map((list) => `concat([${list}])`),
];

export function writeProgram() {
  const names = Object.fromEntries(DTYPES.map((dtype) => [dtype, lazuli.ones([1], { dtype })]));
  Object.assign(names, { n: lazuli.dim('n'), concat: lazuli.concat, complex: lazuli.complex });
  const claims = EXPRESSIONS.flatMap((code) => {
    try {
      const { dtype } = new Function(...Object.keys(names), `return ${code}`)(
        ...Object.values(names),
      );
      return `typeOf(${code}.dtype).is<'${dtype}'>();`;
    } catch (error) {
      if (error.code === 'UnsupportedDType') return [];
      throw error;
    }
  });
  return [
    "import { complex, concat, type Dim, type Tensor } from 'lazuli';",
    "import { typeOf } from './exactly.js';",
    'declare const n: Dim;',
    ...DTYPES.map((dtype) => `declare const ${dtype}: Tensor<'${dtype}'>;`),
    ...claims,
  ].join('\n');
}
