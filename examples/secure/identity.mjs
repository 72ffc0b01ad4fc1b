import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** Writes a new key and its certificate to one file, as docs/secure-deployment.md does, and gives its text. */
export function writeIdentity(path) {
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lazuli';
  execFileSync('openssl', [...command.split(' '), '-keyout', path, '-out', path], {
    stdio: 'pipe',
  });
  return readFileSync(path, 'utf8');
}
