// The panel that searches sentences by meaning, once the visitor has asked for its model.
import {
  bar,
  byId,
  element,
  formatShare,
  formatTime,
  keptFresh,
  plural,
  setBar,
  span,
  startOrStop,
} from './dom.mjs';
import { Remote, wasCancelled } from './remote.mjs';

const MOST_SENTENCES = 200;

const remote = new Remote(() => new Worker(new URL('../workers/meaning.mjs', import.meta.url)), {
  prepare: (worker) =>
    worker.call('load', new URL(byId('meaning').dataset.model, document.baseURI).href, {
      onProgress: (share) => (byId('model-note').textContent = `Loading: ${formatShare(share)}`),
    }),
});
const refresh = keptFresh(byId('matches'), search);

function matchRow({ sentence, similarity }) {
  const row = element('li', {}, span('', sentence), span('faint', similarity.toFixed(2)), bar());
  setBar(row, Math.max(similarity, 0));
  return row;
}

function show(note, matches = []) {
  byId('matches').replaceChildren(...matches.map(matchRow));
  byId('matches-note').textContent = note;
}

async function search() {
  const query = byId('query').value.trim();
  const lines = byId('sentences').value.split('\n');
  const sentences = [...new Set(lines.map((line) => line.trim()).filter(Boolean))];
  if (sentences.length === 0) return show('Type some sentences to search among.');
  if (sentences.length > MOST_SENTENCES)
    return show(
      `There are ${plural(sentences.length, 'sentence')}, and this panel takes ${MOST_SENTENCES}.`,
    );
  if (!query) return show('Type something to search for.');
  const onProgress = (share) =>
    (byId('matches-note').textContent = `Reading: ${formatShare(share)}`);
  try {
    const { matches, milliseconds } = await remote.call(
      'search',
      { query, sentences },
      { onProgress },
    );
    const searched = plural(sentences.length, 'sentence');
    show(
      `Compared with ${searched} in ${formatTime(milliseconds)}, by cosine similarity.`,
      matches,
    );
  } catch (error) {
    show(error.message);
  }
}

async function fetchModel(signal) {
  const note = byId('model-note');
  note.textContent = 'Loading…';
  signal.onabort = () => remote.stop();
  try {
    await remote.ready();
  } catch (error) {
    note.textContent = wasCancelled(error) ? 'Stopped.' : error.message;
    return;
  }
  note.textContent = 'The model is ready.';
  if (document.activeElement === byId('fetch-model')) byId('query').focus({ preventScroll: true });
  byId('fetch-model').hidden = true;
  byId('meaning').addEventListener('input', refresh);
  refresh();
}

export const setUpMeaning = () => startOrStop(byId('fetch-model'), fetchModel);
