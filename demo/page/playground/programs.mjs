// The row of examples and drafts, and which of them the editor has open.
import { byId, element } from '../dom.mjs';
import { Drafts } from './drafts.mjs';
import { EXAMPLES } from './examples.mjs';
import { takeSharedCode } from './sharing.mjs';

export class Programs {
  #editor;
  #drafts = new Drafts();

  constructor(editor) {
    this.#editor = editor;
  }

  /** Opens a link's code, or else what was open before a reload, or else the first example. */
  start() {
    addEventListener('hashchange', () => this.#openShared());
    if (!this.#openShared()) this.#editor.open(this.#drafts.lastOpen ?? firstExample());
  }

  /** Keeps the editor's text, so that an example becomes a draft. Gives whether it was stored. */
  save() {
    const { program, text } = this.#editor;
    program.text = text;
    program.isTyped = true;
    const isStored = this.#drafts.save(program);
    this.#draw();
    return isStored;
  }

  noteOpened() {
    const { program } = this.#editor;
    // Undo may have brought back a draft that was deleted.
    if (program.isTyped && !program.draft) this.#drafts.save(program);
    this.#drafts.lastOpen = program;
    this.#draw();
  }

  #openShared() {
    const text = takeSharedCode();
    if (text === undefined) return false;
    const known = this.#drafts.all.find((program) => program.text === text && program.isHeld);
    this.#editor.open(known ?? { text, isTyped: true, isHeld: true });
    byId('editor').scrollIntoView({ block: 'nearest' });
    return true;
  }

  #deleteOpenDraft() {
    this.#drafts.delete(this.#editor.program);
    this.#editor.open(firstExample());
  }

  #draw() {
    const open = this.#editor.program;
    const chip = (name, isOpen, program) =>
      element('button', { ariaPressed: isOpen, onclick: () => this.#editor.open(program()) }, name);
    const examples = Object.entries(EXAMPLES).map(([name, text]) =>
      chip(name, !open.draft && open.text === text, () => ({ text })),
    );
    const drafts = this.#drafts.all.map((program) =>
      chip(`Draft ${program.draft}`, program === open, () => program),
    );
    const deleter = element('button', { onclick: () => this.#deleteOpenDraft() }, 'Delete draft');
    const row = byId('programs');
    const focused = [...row.children].indexOf(document.activeElement);
    row.replaceChildren(...examples, ...drafts, ...(open.draft ? [deleter] : []));
    if (focused >= 0) (row.children[focused] ?? row.firstChild).focus();
  }
}

const firstExample = () => ({ text: Object.values(EXAMPLES)[0] });
