// Decodes a model through a small window on its file, and passes over the weights.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { messageOf, OpError } from '../../base/errors.js';
import { describeKind, kindOf } from '../../io/formats.js';
import { checkPresent, malformed, type Input } from '../../io/loading.js';
import { FIELDS, type ModelMessage, type Span } from './messages.js';

const WINDOW_BYTES = 2 ** 16;
// A tag, and a length or a number.
const LONGEST_HEADER = 20;
const MOST_KEPT_BYTES = 4096;
const MAX_DEPTH = 200;

const NUMBER_WIRES: Record<string, WireType | undefined> = {
  int32: WireType.Varint,
  int64: WireType.Varint,
  uint64: WireType.Varint,
  float: WireType.Bit32,
  double: WireType.Bit64,
};

const SCHEMA = new Map(
  Object.entries(FIELDS).map(([message, fields]) => [
    message,
    new Map(Object.entries(fields).map(([number, field]) => [Number(number), field.split(' ')])),
  ]),
);

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

class Decoder {
  private bytes: Uint8Array = new Uint8Array(0);
  private reader = new BinaryReader(this.bytes);
  private windowStart = 0;

  constructor(private readonly input: Input) {}

  private get position(): number {
    return this.windowStart + this.reader.pos;
  }

  /** A promise only if the window has to move for the next `length` bytes. */
  private reach(length: number): Promise<void> | undefined {
    const { position, input } = this;
    const end = Math.min(position + length, input.reader.size);
    return end <= this.windowStart + this.bytes.length ? undefined : this.move(position, end);
  }

  private async move(start: number, end: number): Promise<void> {
    const { reader, report } = this.input;
    await report(0);
    this.bytes = await reader.read(
      start,
      Math.min(Math.max(end, start + WINDOW_BYTES), reader.size),
    );
    this.reader = new BinaryReader(this.bytes);
    this.windowStart = start;
  }

  async message(type: string, end: number, depth: number): Promise<Record<string, unknown>> {
    if (depth > MAX_DEPTH) throw new Error('its graphs nest too deeply');
    const fields = SCHEMA.get(type);
    const message: Record<string, unknown> = {};
    while (this.position < end) {
      const moving = this.reach(LONGEST_HEADER);
      if (moving) await moving;
      const [number, wire] = this.reader.tag();
      const [name, kind, repeats] = fields?.get(number) ?? [];
      const add = (value: unknown): void => {
        if (repeats) ((message[name] ??= []) as unknown[]).push(value);
        else message[name] = value;
      };
      if (wire !== WireType.LengthDelimited) {
        if (name && wire !== NUMBER_WIRES[kind])
          throw new Error(`${type}.${name} has the wrong type`);
        if (name) add(this.reader[kind as 'float']());
        else this.reader.skip(wire);
        continue;
      }
      const length = this.reader.uint32();
      const start = this.position;
      checkPresent(this.input, `a field of the ${type}`, start + length);
      if (SCHEMA.has(kind)) {
        add(await this.message(kind, start + length, depth + 1));
      } else if (kind === 'span' && length > MOST_KEPT_BYTES) {
        add({ start, length } satisfies Span);
      } else if (name) {
        const widening = this.reach(length);
        if (widening) await widening;
        const bytes = this.bytes.subarray(this.reader.pos, this.reader.pos + length);
        if (kind === 'span') add({ start, length, bytes: bytes.slice() } satisfies Span);
        else if (kind === 'string') add(utf8.decode(bytes));
        else while (this.position < start + length) add(this.reader[kind as 'float']());
      }
      this.reader.pos = start + length - this.windowStart;
    }
    if (this.position > end) throw new Error(`a field runs past the end of its ${type}`);
    return message;
  }
}

export async function decodeModel(input: Input): Promise<ModelMessage> {
  let problem = 'it has no graph';
  try {
    const model: ModelMessage = await new Decoder(input).message('Model', input.reader.size, 0);
    if (model.graph) return model;
  } catch (error) {
    if (error instanceof OpError && (error.code !== 'InvalidFile' || !(await kindOf(input))))
      throw error;
    problem = messageOf(error);
  }
  const kind = await kindOf(input);
  throw malformed(
    input,
    kind
      ? `this is not an ONNX model: it is ${describeKind(kind)}`
      : `this is not an ONNX model, or is damaged: ${problem}`,
  );
}
