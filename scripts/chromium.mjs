// Finds and launches the machine's own Chromium, with its background networking off.
import { chromium } from 'playwright-core';
import { findOnPath } from './commands.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

export const CHROMIUM = {
  path: process.env.CHROMIUM || NAMES.map((name) => findOnPath(name)).find(Boolean),
  whyMissing: 'Chromium is not on PATH; install it, or set CHROMIUM to its path',
  launch(flags = []) {
    if (!this.path) throw new Error(this.whyMissing);
    return chromium.launch({ executablePath: this.path, args: [...QUIET_FLAGS, ...flags] });
  },
  /** Only a lasting profile can have an extension, so this gives that profile's context. */
  launchWithExtension(folder) {
    if (!this.path) throw new Error(this.whyMissing);
    return chromium.launchPersistentContext('', {
      executablePath: this.path,
      args: [...QUIET_FLAGS, `--disable-extensions-except=${folder}`, `--load-extension=${folder}`],
    });
  },
};
