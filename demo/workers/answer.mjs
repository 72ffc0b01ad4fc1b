// The worker's side of `page/remote.mjs`.

/** Answers the page's calls. A handler gets the call's argument, and a function to report progress. */
export function answer(handlers) {
  self.onmessage = async ({ data: { id, name, argument } }) => {
    try {
      const result = await handlers[name](argument, (progress) =>
        self.postMessage({ id, progress }),
      );
      self.postMessage({ id, result });
    } catch (error) {
      const { code, name, message = String(error), line } = Object(error);
      self.postMessage({
        id,
        error: { code: String(code ?? name ?? 'Error'), message: String(message), line },
      });
    }
  };
}
