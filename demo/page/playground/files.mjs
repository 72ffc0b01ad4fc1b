// Dropped and chosen files: their loading, and the list of what they hold.
import { byId, element, formatShare, span } from '../dom.mjs';
import { wasCancelled } from '../remote.mjs';

const LISTED_SKIPS = 10;
const KNOWN_ENDING = /\.(npy|npz|safetensors|onnx)$/i;

/** A `File` only points at the disk, and can no longer be read once that changes. */
async function copyOf(file, signal) {
  try {
    return await new Response(file.stream().pipeThrough(new TransformStream(), { signal })).blob();
  } catch (cause) {
    // The browser says only "Failed to fetch".
    throw new Error('it could not be copied: it is a folder, has changed, or is too large', {
      cause,
    });
  }
}

function skipsOf(skipped) {
  const lines = skipped.slice(0, LISTED_SKIPS).map(([name, why]) => `skipped '${name}': ${why}`);
  if (skipped.length > LISTED_SKIPS) lines.push(`skipped ${skipped.length - LISTED_SKIPS} more`);
  return lines;
}

export class Files {
  #sandbox;
  #onPick;
  #onRemove;
  #stopper = new AbortController();
  #waitingLists = 0;
  #notes = [];
  /** Resolves when no file is being loaded. */
  settled = Promise.resolve();

  constructor(sandbox, { onPick, onRemove }) {
    this.#sandbox = sandbox;
    this.#onPick = onPick;
    this.#onRemove = onRemove;
  }

  get variables() {
    return [...this.#sandbox.files.values()].flatMap(({ variables }) => variables);
  }

  /** Loads `list` after any files that came before. Resolves to its first `{ name, fileName }`. */
  add(list) {
    const { signal } = this.#stopper;
    this.clearMessages();
    this.#waitingLists++;
    return (this.settled = this.settled.then(() => this.#loadAll(list, signal)));
  }

  stop() {
    this.#stopper.abort();
    this.#stopper = new AbortController();
  }

  /** Those of files that are still loading are not old, and stay. */
  clearMessages() {
    if (this.#waitingLists > 0) return;
    this.#notes = [];
    byId('file-note').textContent = byId('file-error').textContent = '';
  }

  async #loadAll(list, signal) {
    let first;
    for (const file of list) {
      const { name } = file;
      const report = (text) => byId('file-error').append(`${name}: ${text}\n`);
      try {
        const isKnown = this.#sandbox.files.has(name);
        const { variables, skipped } = await this.#load(file, signal);
        if (isKnown) this.#notes.push(`${name} has replaced the earlier file of that name.`);
        if (variables.length > 0) first ??= { name: variables[0].name, fileName: name };
        else if (skipped.length === 0) report('it is empty');
        skipsOf(skipped).forEach(report);
        this.#draw();
      } catch (error) {
        report(signal.aborted || wasCancelled(error) ? 'stopped' : error.message);
      }
    }
    byId('file-note').textContent = this.#notes.join('\n');
    this.#waitingLists--;
    return first;
  }

  async #load(file, signal) {
    if (!KNOWN_ENDING.test(file.name))
      throw new Error('this is not an .npy, .npz, .safetensors or .onnx file');
    const say = (ending) => (byId('file-note').textContent = `Loading ${file.name}${ending}`);
    say('…');
    const blob = await copyOf(file, signal);
    signal.throwIfAborted();
    return this.#sandbox.load(file.name, blob, (share) => say(`: ${formatShare(share)}`));
  }

  async #remove(name) {
    await this.settled;
    this.#sandbox.remove(name);
    this.#draw();
    this.#onRemove();
  }

  #draw() {
    const row = ({ name: fileName, variables }) => {
      const remover = { ariaLabel: `Remove ${fileName}`, onclick: () => this.#remove(fileName) };
      const chip = ({ name, type }) => {
        const picker = { className: 'variable', onclick: () => this.#onPick({ name, fileName }) };
        return element('button', picker, name, span('faint', ` ${type}`));
      };
      return element(
        'li',
        { className: 'chips' },
        element('button', remover, `${fileName} ×`),
        ...variables.map(chip),
      );
    };
    byId('loaded').replaceChildren(...Array.from(this.#sandbox.files.values(), row));
  }
}

/** Calls `onFiles` with each list of files that the visitor chooses or drops. */
export function acceptFiles(onFiles) {
  const picker = byId('files');
  picker.addEventListener('change', () => {
    onFiles([...picker.files]);
    picker.value = '';
  });
  // Anywhere on the page, since a near miss would otherwise open the file in its place, and before
  // the editor, which would paste its bytes.
  const onDrag = (event) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    byId('playground').classList.toggle('dropping', event.type === 'dragover');
    if (event.type !== 'drop') return;
    byId('editor').scrollIntoView({ block: 'nearest' });
    onFiles([...event.dataTransfer.files]);
  };
  for (const type of ['dragover', 'dragleave', 'drop'])
    document.addEventListener(type, onDrag, { capture: true });
}
