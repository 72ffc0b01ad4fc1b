// Tells what a file is from its first bytes, so that the wrong kind gets a useful error.
import { malformed, type Input } from './loading.js';

const SNIFFED_BYTES = 64;

// Each is matched against the bytes as Latin-1. The first that matches decides. Safetensors comes
// early because it starts with a length, which can look like any short signature.
const KINDS = {
  npy: [/^\x93NUMPY/, 'an .npy file; use loadNpy'],
  safetensors: [/^.{4}\0{4}\s*\{/s, 'a .safetensors file; use loadSafetensors'],
  // eslint-disable-next-line no-control-regex
  npz: [/^PK(\x03\x04|\x05\x06)/, 'a zip archive; use loadNpz if it is an .npz file'],
  pointer: [
    /^version https:\/\/git-lfs/,
    'a Git LFS pointer; fetch the real file with "git lfs pull"',
  ],
  page: [
    /^(\xef\xbb\xbf)?\s*<[!?a-z]/i,
    'an HTML or XML page; check that the URL leads to the raw file',
  ],
  json: [
    /^(\xef\xbb\xbf)?\s*\{/,
    "JSON, perhaps a server's error message; an index of shards loads only by a path or URL that ends in .json",
  ],
  utf16: [/^(\xff\xfe|\xfe\xff)/, 'UTF-16 text'],
  // eslint-disable-next-line no-control-regex
  gzip: [/^\x1f\x8b/, 'compressed with gzip; decompress it first'],
  // eslint-disable-next-line no-control-regex
  pickle: [/^\x80[\x02-\x05]/, 'a Python pickle, which is never run'],
  gguf: [/^GGUF/, 'a GGUF file'],
  hdf5: [/^\x89HDF/, 'an HDF5 file'],
  empty: [/^$/, 'empty'],
} as const;

export type Kind = keyof typeof KINDS;

export const describeKind = (kind: Kind): string => KINDS[kind][1];

export async function kindOf({ reader }: Input): Promise<Kind | undefined> {
  const start = String.fromCharCode(
    ...(await reader.read(0, Math.min(reader.size, SNIFFED_BYTES))),
  );
  return (Object.keys(KINDS) as Kind[]).find((kind) => KINDS[kind][0].test(start));
}

export async function checkFormat(
  input: Input,
  format: 'npy' | 'npz' | 'safetensors',
): Promise<void> {
  const kind = await kindOf(input);
  if (kind === format) return;
  throw malformed(
    input,
    `this is not in the .${format} format: ${kind ? `it is ${describeKind(kind)}` : 'it does not start as such a file does'}`,
  );
}
