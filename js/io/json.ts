// JSON inside or beside a file.
import { messageOf, OpError } from '../base/errors.js';
import { malformed, quote, readRange, type Input } from './loading.js';

/** The limit that safetensors' reference implementation puts on a header. */
export const MAX_JSON_BYTES = 100_000_000;

/** The first key that an object of this valid JSON has twice. `JSON.parse` keeps only the last. */
function repeatedKey(text: string): string | undefined {
  const objects: Set<string>[] = [];
  let [start, end] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '{') objects.push(new Set());
    else if (text[at] === '}') objects.pop();
    else if (text[at] === '"') {
      for (start = at++; text[at] !== '"'; at++) if (text[at] === '\\') at++;
      end = at + 1;
    } else if (text[at] === ':') {
      const key = JSON.parse(text.slice(start, end)) as string;
      const keys = objects[objects.length - 1];
      if (keys.has(key)) return key;
      keys.add(key);
    }
  }
  return undefined;
}

export async function readJson(
  input: Input,
  what: string,
  start: number,
  length: number,
): Promise<unknown> {
  if (length > MAX_JSON_BYTES)
    throw new OpError(
      'LimitExceeded',
      `${input.label}: ${what} may have ${MAX_JSON_BYTES} bytes, not ${length}`,
    );
  const bytes = await readRange(input, what, start, length);
  let text: string, value: unknown;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    value = JSON.parse(text);
  } catch (error) {
    throw malformed(input, `${what} is not JSON in UTF-8: ${messageOf(error)}`);
  }
  const repeated = repeatedKey(text);
  if (repeated !== undefined) throw malformed(input, `${what} names ${quote(repeated)} twice`);
  return value;
}
