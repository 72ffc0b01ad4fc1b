import { compute } from './compute.js';

compute()
  .catch(({ code, message }) => ({ code, message }))
  .then((outcome) => console.info(`outcome ${JSON.stringify(outcome)}`));
