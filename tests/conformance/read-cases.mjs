import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { parseCases } from './check.mjs';

export const readCases = (file = new URL('cases.jsonl.gz', import.meta.url)) =>
  parseCases(gunzipSync(readFileSync(file)).toString());
