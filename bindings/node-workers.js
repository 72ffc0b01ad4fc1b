// Linked into the builds with threads. A Node worker inherits its parent's flags, and refuses to start
// on some, such as --input-type. These workers need none.
/* global ENVIRONMENT_IS_NODE */
if (ENVIRONMENT_IS_NODE) {
  globalThis.Worker = class extends globalThis.Worker {
    constructor(url, options) {
      super(url, { ...options, execArgv: [] });
    }
  };
}
