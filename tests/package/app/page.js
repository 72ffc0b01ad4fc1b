import { compute } from './compute.js';
import { report } from './report.js';

report(compute());
