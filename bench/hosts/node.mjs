// A host is `{ version, spawn(), close() }`. What it spawns is `{ call(command, argument), cpuMs(),
// kill() }`, where the commands are those of commands.mjs.

import { execFileSync, fork } from 'node:child_process';

function spawn(execPath) {
  const child = fork(new URL('node-child.mjs', import.meta.url), { execPath, execArgv: [] });
  let pending;
  child.on('message', ({ value, error }) =>
    error === undefined ? pending.resolve(value) : pending.reject(new Error(error)),
  );
  child.on('error', (error) => pending?.reject(error));
  child.on('exit', (code, signal) => pending?.reject(new Error(`exited with ${signal ?? code}`)));

  const call = (command, argument) =>
    new Promise((resolve, reject) => {
      pending = { resolve, reject };
      child.send({ command, argument });
    });
  return { call, cpuMs: () => call('cpuMs'), kill: () => child.kill('SIGKILL') };
}

export function openHost({ node }) {
  return {
    version: execFileSync(node, ['--print', 'process.versions.node'], { encoding: 'utf8' }).trim(),
    spawn: () => spawn(node),
    close() {},
  };
}
