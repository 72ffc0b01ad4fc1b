// Serves the benchmark and the built package on loopback.

import { root } from '../../scripts/commands.mjs';
import { serveFiles } from '../../scripts/file-server.mjs';

export const serve = () => serveFiles(root, { folders: ['/bench/', '/dist/'] });
