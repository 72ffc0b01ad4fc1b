import { init } from 'lazuli';
import { report } from '../support/report.mjs';

const locateFile = () => new URL('absent.wasm', import.meta.url);
report({ code: await init({ threads: 2, locateFile }).catch((error) => error.code) });
