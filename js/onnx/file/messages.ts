// The fields of onnx.proto that a model needs in order to run.

/** Bytes that are left in the file. A few come along at once. */
export interface Span {
  start: number;
  length: number;
  bytes?: Uint8Array;
}

export interface TensorMessage {
  dims?: bigint[];
  type?: number;
  floats?: number[];
  doubles?: number[];
  integers?: bigint[];
  name?: string;
  raw?: Span;
  external?: { key?: string; value?: string }[];
  location?: number;
}

export interface AttributeMessage {
  name?: string;
  type?: number;
  float?: number;
  integer?: bigint;
  text?: string;
  tensor?: TensorMessage;
  graph?: GraphMessage;
  floats?: number[];
  integers?: bigint[];
  texts?: string[];
  reference?: string;
}

export interface NodeMessage {
  inputs?: string[];
  outputs?: string[];
  name?: string;
  operator?: string;
  attributes?: AttributeMessage[];
  domain?: string;
  overload?: string;
}

export interface PortMessage {
  name?: string;
  type?: { tensor?: { type?: number; shape?: { dims?: { size?: bigint; symbol?: string }[] } } };
}

export interface GraphMessage {
  nodes?: NodeMessage[];
  initializers?: TensorMessage[];
  inputs?: PortMessage[];
  outputs?: PortMessage[];
  sparse?: Span;
}

export interface OpsetMessage {
  domain?: string;
  version?: number;
}

export interface FunctionMessage {
  name?: string;
  inputs?: string[];
  outputs?: string[];
  nodes?: NodeMessage[];
  opsets?: OpsetMessage[];
  domain?: string;
  defaults?: AttributeMessage[];
  overload?: string;
}

export interface ModelMessage {
  graph?: GraphMessage;
  opsets?: OpsetMessage[];
  functions?: FunctionMessage[];
}

/** For each message, by field number: `name type`, with a `*` if it repeats. */
export const FIELDS: Record<string, Record<number, string>> = {
  Model: { 7: 'graph Graph', 8: 'opsets Opset *', 25: 'functions Function *' },
  Opset: { 1: 'domain string', 2: 'version int32' },
  Function: {
    1: 'name string',
    4: 'inputs string *',
    5: 'outputs string *',
    7: 'nodes Node *',
    9: 'opsets Opset *',
    10: 'domain string',
    11: 'defaults Attribute *',
    13: 'overload string',
  },
  Graph: {
    1: 'nodes Node *',
    5: 'initializers Tensor *',
    11: 'inputs Port *',
    12: 'outputs Port *',
    15: 'sparse span',
  },
  Node: {
    1: 'inputs string *',
    2: 'outputs string *',
    3: 'name string',
    4: 'operator string',
    5: 'attributes Attribute *',
    7: 'domain string',
    8: 'overload string',
  },
  Attribute: {
    1: 'name string',
    2: 'float float',
    3: 'integer int64',
    4: 'text string',
    5: 'tensor Tensor',
    6: 'graph Graph',
    7: 'floats float *',
    8: 'integers int64 *',
    9: 'texts string *',
    20: 'type int32',
    21: 'reference string',
  },
  Tensor: {
    1: 'dims int64 *',
    2: 'type int32',
    4: 'floats float *',
    5: 'integers int64 *',
    7: 'integers int64 *',
    8: 'name string',
    9: 'raw span',
    10: 'doubles double *',
    11: 'integers uint64 *',
    13: 'external Entry *',
    14: 'location int32',
  },
  Entry: { 1: 'key string', 2: 'value string' },
  Port: { 1: 'name string', 2: 'type Type' },
  Type: { 1: 'tensor TensorType' },
  TensorType: { 1: 'type int32', 2: 'shape Shape' },
  Shape: { 1: 'dims Dimension *' },
  Dimension: { 1: 'size int64', 2: 'symbol string' },
};
