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
  json: [/^\s*\{\s*"/, "JSON, perhaps a server's error message"],
  // eslint-disable-next-line no-control-regex
  gzip: [/^\x1f\x8b/, 'compressed with gzip; decompress it first'],
  // eslint-disable-next-line no-control-regex
  pickle: [/^\x80[\x02-\x05]/, 'a Python pickle, which is never run'],
  gguf: [/^GGUF/, 'a GGUF file'],
  hdf5: [/^\x89HDF/, 'an HDF5 file'],
  empty: [/^$/, 'empty'],
} as const;

export async function checkFormat(
  input: Input,
  format: 'npy' | 'npz' | 'safetensors',
): Promise<void> {
  const { reader } = input;
  const start = String.fromCharCode(
    ...(await reader.read(0, Math.min(reader.size, SNIFFED_BYTES))),
  );
  const found = Object.values(KINDS).find(([signature]) => signature.test(start));
  if (found === KINDS[format]) return;
  throw malformed(
    input,
    `this is not in the .${format} format: ${found ? `it is ${found[1]}` : 'it does not start as such a file does'}`,
  );
}
