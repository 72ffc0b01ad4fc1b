import { jest } from '@jest/globals';
import { runScenario, SCENARIO_TIMEOUT } from './support/scenario.mjs';

jest.setTimeout(SCENARIO_TIMEOUT);

test.each(['workers', 'all'])(
  'a trap on %s is an error, and the engine works on',
  async (where) => {
    const error = { code: 'ThreadFailed', message: expect.stringMatching(/unreachable/) };
    expect(await runScenario('trap', { TRAP_ON: where })).toMatchObject({
      errors: [error, error],
      leaked: 0,
      afterwards: 499_500,
      threads: 3,
    });
  },
);
