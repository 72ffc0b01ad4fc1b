import * as commands from '../commands.mjs';

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const handlers = { ...commands, cpuMs };

process.on('message', async ({ command, argument }) => {
  try {
    process.send({ value: await handlers[command](argument) });
  } catch (error) {
    process.send({ error: error?.message ?? String(error) });
  }
});

// A library's worker threads would otherwise outlive an interrupted runner.
process.on('disconnect', () => process.exit());
