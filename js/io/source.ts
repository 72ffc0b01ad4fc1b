// Opens each kind of source as a `Reader`.
import { invalid, tagOf, throwIfAborted } from '../base/arguments.js';
import { bytesOf } from '../base/dtype.js';
import { asFilePath, importNode, isFilePath } from '../engine/platform.js';
import { allocating, messageOf, OpError } from '../base/errors.js';
import { part, type Report } from './progress.js';
import type { Reader } from './reader.js';
import { Spool } from './spool.js';

/** Where a file is. A string is a URL, or in Node also a path. */
export type Source = ArrayBufferView | ArrayBufferLike | Blob | Response | URL | string;

/** The share of the progress that goes to a download. */
const DOWNLOAD_SHARE = 0.9;

/** A reader, and the report for the work that is left once it is open. */
type Opened = [reader: Reader, report: Report];

export class Opener {
  constructor(
    private readonly operation: string,
    private readonly signal: AbortSignal | undefined,
    private readonly report: Report,
  ) {}

  async open(source: Source): Promise<Opened> {
    const bytes = bytesOf(source);
    if (bytes) return this.copy(bytes);
    const tag = tagOf(source);
    if (tag === 'Blob' || tag === 'File') return this.blob(source as Blob);
    if (tag === 'Response') return this.response(source as Response);
    if (typeof source !== 'string' && tag !== 'URL')
      throw invalid(
        this.operation,
        'the source',
        'bytes, a Blob, a Response, a URL or a string',
        source,
      );
    const location = source as string | URL;
    if (isFilePath(location)) return this.file(location);
    const { signal } = this;
    return this.response(await this.reading(String(location), () => fetch(location, { signal })));
  }

  private failure(name: string, problem: string, cause?: unknown): OpError {
    const shown = name.length > 200 ? `${name.slice(0, 200)}…` : name;
    return new OpError('LoadFailed', `${this.operation}: cannot read ${shown}: ${problem}`, {
      cause,
    });
  }

  /** Runs a call to the platform, and reports its failure as an `OpError`. */
  private async reading<T>(name: string, call: () => Promise<T> | T): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throwIfAborted(this.operation, this.signal);
      if (error instanceof OpError) throw error;
      // Node's fetch says only "fetch failed", and keeps the reason beneath that.
      const reason = (error as { cause?: unknown } | undefined)?.cause ?? error;
      throw this.failure(name, messageOf(reason) || messageOf(error), error);
    }
  }

  /** The caller may reuse its buffer as soon as the loader returns its promise. */
  private copy(bytes: Uint8Array): Opened {
    const spool = new Spool(this.operation, bytes.length);
    spool.append(bytes);
    return [spool, this.report];
  }

  private ranges(name: string, reader: Reader): Opened {
    const read = async (start: number, end: number): Promise<Uint8Array> => {
      const bytes = await this.reading(name, () => reader.read(start, end));
      if (bytes.length !== end - start)
        throw this.failure(name, 'it shrank while it was being read');
      return bytes;
    };
    return [{ ...reader, read }, this.report];
  }

  private blob(blob: Blob): Opened {
    return this.ranges('the Blob', {
      size: blob.size,
      read: async (start, end) => new Uint8Array(await blob.slice(start, end).arrayBuffer()),
    });
  }

  private async file(location: string | URL): Promise<Opened> {
    const name = String(location);
    const { open, readFile, stat } = await importNode('node:fs/promises');
    const stats = await this.reading(name, () => stat(asFilePath(location)));
    const { signal } = this;
    // A pipe has neither a size nor positions.
    if (!stats.isFile())
      return this.open(await this.reading(name, () => readFile(asFilePath(location), { signal })));
    const file = await this.reading(name, () => open(asFilePath(location)));
    const read = async (start: number, end: number): Promise<Uint8Array> => {
      const bytes = allocating(this.operation, end - start, () => new Uint8Array(end - start));
      const { bytesRead } = await file.read(bytes, 0, bytes.length, start);
      return bytes.subarray(0, bytesRead);
    };
    const checkUnchanged = async (): Promise<void> => {
      const { size, mtimeMs } = await this.reading(name, () => file.stat());
      if (size !== stats.size || mtimeMs !== stats.mtimeMs)
        throw this.failure(name, 'it changed while it was being read');
    };
    return this.ranges(name, { size: stats.size, read, checkUnchanged, close: () => file.close() });
  }

  /** Takes the whole body first, since only that shows how many bytes there really are. */
  private async response(response: Response): Promise<Opened> {
    const name = response.url || 'the Response';
    if (response.bodyUsed) throw this.failure(name, 'its body has already been read');
    const body = await this.reading(name, () => response.body?.getReader());
    // Cancelling frees the connection, and ends a read that waits on a stalled one. It rejects if
    // the stream has failed, which that read reports.
    const cancel = (): void => void body?.cancel().catch(() => undefined);
    this.signal?.addEventListener('abort', cancel);
    try {
      if (!response.ok) throw this.failure(name, `the server answered ${response.status}`);
      const announced = Number(response.headers.get('Content-Length'));
      const spool = new Spool(this.operation);
      while (body) {
        const { done, value } = await this.reading(name, () => body.read());
        if (done) break;
        const chunk = bytesOf(value);
        if (!chunk) throw this.failure(name, 'its body is not a stream of bytes');
        spool.append(chunk);
        // A body that was sent compressed outgrows its announced length.
        await this.report(announced > 0 ? DOWNLOAD_SHARE * Math.min(spool.size / announced, 1) : 0);
      }
      throwIfAborted(this.operation, this.signal);
      return [spool, part(this.report, announced > 0 ? DOWNLOAD_SHARE : 0, 1)];
    } finally {
      this.signal?.removeEventListener('abort', cancel);
      cancel();
    }
  }
}
