// The entry point `lazuli/service-worker`. A service worker may not call `import()`, so this brings
// with it the scripts of the two builds that it could need.
import * as relaxed from '../wasm/lazuli-relaxed.js';
import * as plain from '../wasm/lazuli.js';
import { BUILDS } from './builds.js';

BUILDS.lazuli.importScript = () => Promise.resolve(plain);
BUILDS['lazuli-relaxed'].importScript = () => Promise.resolve(relaxed);
