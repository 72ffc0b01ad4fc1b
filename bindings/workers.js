// An Emscripten library for the builds with threads. `js/engine/workers.ts` starts the workers, since
// how to do so depends on the runtime, the bundler and the page's origin.
/* global LibraryManager, Module, PThread */
Object.assign(LibraryManager.library.$PThread, {
  allocateUnusedWorker() {
    PThread.unusedWorkers.push(Module.workers[PThread.unusedWorkers.length]);
  },
});
