// What an operator says of its attributes, and the check of a node's against that.
import type { DType } from '../../base/dtype.js';
import { quote } from '../../io/loading.js';
import { dtypeOf, isNibbles, typeName } from '../element-types.js';
import type { AttributeMessage, GraphMessage, TensorMessage } from '../file/messages.js';
import type { Constant, Graph } from '../graph.js';

export interface Importing {
  refuse(what: string): void;
  constant(message: TensorMessage): Constant;
  graph(message: GraphMessage): Graph;
}

// The numbers of AttributeProto.AttributeType.
const enum Type {
  Float = 1,
  Integer,
  Text,
  Tensor,
  Graph,
  Floats,
  Integers,
  Texts,
}

/** Gives an attribute's value, which may be missing. What it does not implement, it passes to `refuse`. */
type Kind<T> = (message: AttributeMessage | undefined, importing: Importing) => T;

/** A plain number is a default. */
export type Declared = Record<string, number | Kind<unknown>>;
export type Attributes<D extends Declared> = {
  [K in keyof D]: D[K] extends Kind<infer T> ? T : number;
};

const optional =
  <T>(
    types: Type[],
    read: (message: AttributeMessage, importing: Importing) => T,
  ): Kind<T | undefined> =>
  (message, importing) => {
    if (message && !types.includes(message.type ?? types[0])) importing.refuse('of another type');
    return message && read(message, importing);
  };

export const required =
  <T>(kind: Kind<T | undefined>): Kind<T> =>
  (message, importing) => {
    if (!message) importing.refuse('missing');
    return kind(message, importing) as T;
  };

export const NUMBER = optional(
  [Type.Float, Type.Integer],
  ({ float, integer }) => float ?? Number(integer ?? 0),
);
export const NUMBERS = optional(
  [Type.Floats, Type.Integers],
  ({ floats, integers = [] }) => floats ?? integers.map(Number),
);
export const TEXT = optional([Type.Text], ({ text = '' }) => text);
export const TENSOR = optional([Type.Tensor], ({ tensor = {} }, importing) =>
  importing.constant(tensor),
);
export const GRAPH = required(
  optional([Type.Graph], ({ graph = {} }, importing) => importing.graph(graph)),
);

export const DTYPE: Kind<DType | undefined> = (message, importing) => {
  const type = NUMBER(message, importing);
  if (type && (!dtypeOf(type) || isNibbles(type))) importing.refuse(typeName(type));
  return dtypeOf(type);
};

/** The first is the default. */
export const oneOf =
  <const T extends string | number>(...choices: T[]): Kind<T> =>
  (message, importing) => {
    const choice = ((typeof choices[0] === 'string' ? TEXT : NUMBER)(message, importing) ??
      choices[0]) as T;
    if (!choices.includes(choice)) importing.refuse(quote(String(choice)));
    return choice;
  };

/** A list of these names, which it gives in lower case. */
export const someOf = (choices: readonly string[]): Kind<string[] | undefined> =>
  optional([Type.Texts], ({ texts = [] }, importing) =>
    texts.map((text) => {
      if (!choices.includes(text.toLowerCase())) importing.refuse(quote(text));
      return text.toLowerCase();
    }),
  );

/** Without a declaration, it only searches subgraphs for what else is unsupported. */
export function readAttributes(
  declared: Declared | undefined,
  given: ReadonlyMap<string, AttributeMessage>,
  importing: Importing,
): Record<string, unknown> {
  for (const [name, { graph }] of given) {
    if (!declared && graph) importing.graph(graph);
    if (declared && !Object.hasOwn(declared, name))
      importing.refuse(`the attribute ${quote(name)}`);
  }
  const values: Record<string, unknown> = {};
  for (const [name, kind] of Object.entries(declared ?? {})) {
    const own = { ...importing, refuse: (what: string) => importing.refuse(`${name} ${what}`) };
    values[name] =
      typeof kind === 'number'
        ? (NUMBER(given.get(name), own) ?? kind)
        : kind(given.get(name), own);
  }
  return values;
}
