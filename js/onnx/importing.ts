// Turns a model's messages into a graph: resolves names, inlines functions, and finds all that is unsupported.
import { OpError } from '../base/errors.js';
import { malformed, quote, type Job } from '../io/loading.js';
import { dtypeOf, isNibbles, typeName } from './element-types.js';
import type {
  AttributeMessage,
  FunctionMessage,
  GraphMessage,
  ModelMessage,
  NodeMessage,
  OpsetMessage,
  TensorMessage,
} from './file/messages.js';
import { ABSENT, linkGraph, sortSteps, type Constant, type Graph, type Step } from './graph.js';
import { readAttributes } from './operators/attributes.js';
import { OPERATORS } from './operators/table.js';

const NEWEST_OPSET = 29;
const MAX_STEPS = 200_000;
const MAX_CALL_DEPTH = 64;

interface Scope {
  ids: Map<string, number>;
  outer?: Scope;
  opsets: readonly OpsetMessage[];
  /** In a function, the attributes of its call. */
  given: ReadonlyMap<string, AttributeMessage>;
  depth: number;
}

const plainDomain = (domain = ''): string => (domain === 'ai.onnx' ? '' : domain);

const functionKey = (domain: string | undefined, name = '', overload = ''): string =>
  JSON.stringify([plainDomain(domain), name, overload]);

/** A `Constant` node's value, as an initializer would have it. */
function tensorIn({
  name,
  tensor,
  float = 0,
  floats = [],
  integer = 0n,
  integers = [],
}: AttributeMessage): TensorMessage | undefined {
  const [FLOAT, INT64] = [1, 7];
  return new Map<unknown, TensorMessage | undefined>([
    ['value', tensor],
    ['value_float', { type: FLOAT, floats: [float] }],
    ['value_floats', { type: FLOAT, floats, dims: [BigInt(floats.length)] }],
    ['value_int', { type: INT64, integers: [integer] }],
    ['value_ints', { type: INT64, integers, dims: [BigInt(integers.length)] }],
  ]).get(name);
}

export class Importer {
  readonly constants = new Map<number, Constant>();
  /** The numbers of the outermost graph's values, by name. */
  readonly ids = new Map<string, number>();
  readonly unsupported = new Set<string>();
  private readonly functions: Map<string, FunctionMessage>;
  private nextId = 0;
  private nodesSeen = 0;

  constructor(
    private readonly job: Job,
    private readonly model: ModelMessage,
  ) {
    this.functions = new Map(
      model.functions?.map((each) => [functionKey(each.domain, each.name, each.overload), each]),
    );
  }

  import(): Graph {
    const { graph = {}, opsets = [] } = this.model;
    const imported = this.graph(graph, { ids: this.ids, opsets, given: new Map(), depth: 0 });
    for (const { message, readers } of this.constants.values()) {
      const isDequantized = readers.every(
        ({ operator }) => operator === OPERATORS.get('DequantizeLinear'),
      );
      if (!dtypeOf(message.type) || (isNibbles(message.type) && !isDequantized))
        this.unsupported.add(`tensors of ${typeName(message.type)}`);
    }
    if (this.unsupported.size === 0) return imported;
    const list = [...this.unsupported].sort().join('; ');
    throw new OpError(
      'UnsupportedOperator',
      `${this.job.label}: the model needs what Lazuli lacks: ${list}`,
    );
  }

  private define(scope: Scope, name = ''): number {
    if (name === '') return ABSENT;
    if (scope.ids.has(name)) throw malformed(this.job, `the value ${quote(name)} is defined twice`);
    scope.ids.set(name, this.nextId);
    return this.nextId++;
  }

  private find(scope: Scope, name = ''): number {
    const id =
      name === '' ? ABSENT : (scope.ids.get(name) ?? (scope.outer && this.find(scope.outer, name)));
    if (id === undefined) throw malformed(this.job, `nothing defines the value ${quote(name)}`);
    return id;
  }

  private addConstant(id: number, message: TensorMessage): Constant {
    const constant = { message, readers: [] };
    this.constants.set(id, constant);
    return constant;
  }

  private graph(message: GraphMessage, scope: Scope): Graph {
    if (message.sparse) this.unsupported.add('sparse initializers');
    for (const tensor of message.initializers ?? []) {
      // Some exporters repeat a shared weight, and the last one counts.
      this.addConstant(scope.ids.get(tensor.name ?? '') ?? this.define(scope, tensor.name), tensor);
    }
    const required = (message.inputs ?? []).filter(
      ({ name = '' }) => !this.constants.has(scope.ids.get(name) ?? NaN),
    );
    const inputs = required.map(({ name }) => this.define(scope, name));
    const steps = sortSteps(this.steps(message.nodes ?? [], scope));
    if (!Array.isArray(steps))
      throw malformed(this.job, `the graph has a cycle through ${steps.title}`);
    return linkGraph(
      inputs,
      (message.outputs ?? []).map(({ name }) => this.find(scope, name)),
      steps,
    );
  }

  private steps(nodes: readonly NodeMessage[], scope: Scope): Step[] {
    this.nodesSeen += nodes.length;
    if (this.nodesSeen > MAX_STEPS || scope.depth > MAX_CALL_DEPTH) {
      throw new OpError(
        'LimitExceeded',
        `${this.job.label}: a model may have ${MAX_STEPS} nodes, in functions that nest ${MAX_CALL_DEPTH} deep and not in a cycle`,
      );
    }
    const outputs = nodes.map((node) =>
      (node.outputs ?? []).map((name) => this.define(scope, name)),
    );
    return nodes.flatMap((node, at) => this.node(node, outputs[at], scope));
  }

  private node(node: NodeMessage, outputs: number[], scope: Scope): Step[] {
    const inputs = (node.inputs ?? []).map((name) => this.find(scope, name));
    const given = new Map<string, AttributeMessage>();
    for (const attribute of node.attributes ?? []) {
      const { name = '', reference } = attribute;
      const value = reference ? scope.given.get(reference) : attribute;
      if (value) given.set(name, { ...value, name });
    }
    const domain = plainDomain(node.domain);
    const name = `${domain && `${domain}.`}${node.operator}`;
    const title = `${name} ${quote(node.name || (node.outputs?.[0] ?? ''))}`;
    const body = this.functions.get(functionKey(domain, node.operator, node.overload));
    if (body) return this.call(body, title, inputs, outputs, given, scope);

    const opset = scope.opsets.find((each) => plainDomain(each.domain) === domain)?.version ?? 0;
    if (domain === '' && opset === 0)
      throw malformed(this.job, 'it does not say which opset it uses');
    if (name !== 'Constant')
      return this.step(name, { title, opset, inputs, outputs }, given, scope);
    const [attribute = {}] = given.values();
    const message = tensorIn(attribute);
    if (message) this.addConstant(outputs[0], { ...message, name: node.outputs?.[0] });
    else this.unsupported.add(`Constant with ${attribute.name ?? 'no value'}`);
    return [];
  }

  private step(
    name: string,
    call: Pick<Step, 'title' | 'opset' | 'inputs' | 'outputs'>,
    given: Scope['given'],
    scope: Scope,
  ): Step[] {
    const operator = OPERATORS.get(name);
    const refuse = (what = ''): void =>
      void this.unsupported.add(`${name.slice(0, 200)}${what && ` with ${what}`}`);
    if (!operator) refuse();
    if (!name.includes('.') && call.opset > NEWEST_OPSET)
      this.unsupported.add(`opset ${call.opset}`);
    const reads = call.inputs.filter((id) => id !== ABSENT);
    const attributes = readAttributes(operator?.attributes, given, {
      refuse,
      constant: (message) => this.addConstant(this.nextId++, message),
      graph: (message) => {
        const graph = this.graph(message, { ...scope, ids: new Map(), outer: scope });
        for (const id of graph.captured) reads.push(id);
        return graph;
      },
    });
    if (!operator) return [];
    for (const side of ['inputs', 'outputs'] as const) {
      call[side].forEach((id, at) => {
        if (id !== ABSENT && !operator[side](at)) refuse(`${side.slice(0, -1)} ${at}`);
      });
    }
    const step = { ...call, operator, attributes, reads, releases: [] };
    for (const id of call.inputs) this.constants.get(id)?.readers.push(step);
    return [step];
  }

  private call(
    body: FunctionMessage,
    title: string,
    inputs: number[],
    outputs: number[],
    given: Scope['given'],
    caller: Scope,
  ): Step[] {
    const defaults = (body.defaults ?? []).map((each) => [each.name ?? '', each] as const);
    const scope = {
      ids: new Map(body.inputs?.map((name, at) => [name, inputs[at] ?? ABSENT])),
      opsets: [...(body.opsets ?? []), ...caller.opsets],
      given: new Map([...defaults, ...given]),
      depth: caller.depth + 1,
    };
    const steps = this.steps(body.nodes ?? [], scope);
    const results = outputs.flatMap((id, at) => {
      const call = {
        title,
        opset: NEWEST_OPSET,
        inputs: [this.find(scope, body.outputs?.[at])],
        outputs: [id],
      };
      return this.step('Identity', call, new Map(), scope);
    });
    return [...steps, ...results];
  }
}
