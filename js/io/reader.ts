// Random access to a file's bytes, wherever they are.

export interface Reader {
  /** The number of bytes that are really there. */
  readonly size: number;
  /** Gives the bytes from `start` to `end`, which are within `size`, as a copy. */
  read(start: number, end: number): Promise<Uint8Array> | Uint8Array;
  /** Says that a range will not be read again. No byte is discarded twice. */
  discard?(start: number, end: number): void;
  /** Fails if the bytes that were read may come from more than one version of the file. */
  checkUnchanged?(): Promise<void>;
  close?(): Promise<void> | void;
}

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
