// A plain text area over a coloured copy of its text, so that every key does what it always does.
import { element, span } from './dom.mjs';

const TOKEN =
  /(\/\/.*)|('[^']*'|\b\d[\d._]*n?\b)|\b(const|let|for|of|if|else|return|while|function)\b|(\w+(?=\())|\w+|./g;
const TOKEN_CLASSES = ['comment', 'literal', 'keyword', 'call'];

function colour(line) {
  return Array.from(line.matchAll(TOKEN), ([text, ...groups]) => {
    const kind = TOKEN_CLASSES[groups.findIndex(Boolean)];
    return kind ? span(kind, text) : text;
  });
}

export class Editor {
  #input;
  #copy;

  constructor(holder, onEdit) {
    this.#input = holder.querySelector('textarea');
    this.#copy = holder.querySelector('pre');
    this.#input.addEventListener('input', () => {
      this.#paint();
      onEdit();
    });
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#paint();
  }

  /** Marks one line, counted from 1, or none. */
  markLine(number) {
    [...this.#copy.children].forEach((line, at) =>
      line.classList.toggle('faulty', at + 1 === number),
    );
  }

  #paint() {
    const lines = this.text.split('\n').map((line) => element('div', {}, ...colour(line)));
    this.#copy.replaceChildren(...lines);
  }
}
