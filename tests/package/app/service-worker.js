import { compute } from './compute.js';
import { outcomeOf } from './report.js';

addEventListener('message', (event) =>
  event.waitUntil(outcomeOf(compute()).then((outcome) => event.source.postMessage(outcome))),
);
