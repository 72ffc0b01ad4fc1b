// The worker's side of `page/remote.mjs`.

/** Anything thrown, as data that can be posted. */
export function describeError(error) {
  const { code, name, message = String(error), line } = Object(error);
  const kind = typeof code === 'string' ? code : (name ?? 'Error');
  return { code: String(kind), message: String(message), line };
}

/** Tells the page of something that belongs to no call. */
export const announce = (event) => self.postMessage({ event });

/** Answers the page's calls. A handler gets the call's argument, and a function to report progress. */
export function answer(handlers) {
  self.onmessage = async ({ data: { id, name, argument } }) => {
    try {
      const result = await handlers[name](argument, (progress) =>
        self.postMessage({ id, progress }),
      );
      self.postMessage({ id, result });
    } catch (error) {
      self.postMessage({ id, error: describeError(error) });
    }
  };
}
