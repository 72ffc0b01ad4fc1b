// The visitor's own programs, kept in the browser.
//
// A program is `{ text, isTyped, draft, isHeld }`. One that `isTyped` is no longer an example, and
// has a `draft` number. `isHeld` marks code from a link, which the visitor has yet to run.

const PREFIX = 'lazuli-draft-';
// For each tab, so that two tabs do not start by writing over one draft.
const OPEN_DRAFT = 'lazuli-open-draft';

/** What `use` gives, or nothing where the browser's storage is barred or full. */
function withStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const readStored = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .flatMap((key) => withStorage(() => JSON.parse(localStorage[key])) ?? [])
    .filter(({ text, draft }) => typeof text === 'string' && Number.isInteger(draft));

export class Drafts {
  #programs = new Set(withStorage(readStored));
  // As this tab last read or wrote them.
  #storedTexts = new WeakMap(this.all.map((program) => [program, program.text]));

  get all() {
    return [...this.#programs].sort((a, b) => a.draft - b.draft);
  }

  /** The one that this tab had open before a reload. */
  get lastOpen() {
    const draft = Number(withStorage(() => sessionStorage.getItem(OPEN_DRAFT)));
    return this.all.find((program) => program.draft === draft);
  }

  set lastOpen({ draft }) {
    withStorage(() => sessionStorage.setItem(OPEN_DRAFT, draft));
  }

  /** Makes `program` a draft if it is not one. Gives whether it will outlast the page. */
  save(program) {
    // Another tab may have added drafts, or changed this one, which then goes on under a new number.
    const stored = withStorage(readStored) ?? [];
    const theirs = stored.find(({ draft }) => draft === program.draft);
    if (!program.draft || (theirs && theirs.text !== this.#storedTexts.get(program)))
      program.draft = 1 + Math.max(0, ...[...this.all, ...stored].map(({ draft }) => draft));
    this.#programs.add(program);
    this.lastOpen = program;
    return Boolean(
      withStorage(() => {
        localStorage.setItem(PREFIX + program.draft, JSON.stringify(program));
        return this.#storedTexts.set(program, program.text);
      }),
    );
  }

  delete(program) {
    this.#programs.delete(program);
    withStorage(() => localStorage.removeItem(PREFIX + program.draft));
    delete program.draft;
  }
}
