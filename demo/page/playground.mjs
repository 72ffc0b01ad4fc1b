// The playground: code on one side, and its plan and result on the other.
import { byId, element, formatTime, plural, span } from './dom.mjs';
import { Editor } from './editor.mjs';
import { EXAMPLES } from './examples.mjs';
import { allowSoftware, Remote, wasCancelled } from './remote.mjs';

const TYPING_PAUSE_MILLISECONDS = 350;
const LISTED_ENTRIES = 10;

const remote = new Remote(() => new Worker(new URL('../workers/playground.mjs', import.meta.url)));
const panel = byId('playground');
const editor = new Editor(byId('editor'), () => {
  markExample();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(run, TYPING_PAUSE_MILLISECONDS);
});
// By name. They are kept here, since cancelling ends the worker that has their tensors.
const files = new Map();
let typingTimer;
let starting;
let running;

function showEngine({ threads, threadsReason, relaxedSimd, gpu }) {
  const facts = [
    relaxedSimd ? 'Relaxed SIMD' : 'SIMD',
    plural(threads, 'thread'),
    gpu ? 'WebGPU' : 'No WebGPU',
  ];
  const isOn = [true, threads > 1, gpu];
  byId('engine').replaceChildren(
    ...facts.map((fact, at) => element('li', { className: isOn[at] ? 'on' : '' }, fact)),
  );
  byId('engine-note').textContent = threadsReason ? `One thread: ${threadsReason}.` : '';
  byId('device').querySelector('[value=gpu]').disabled = !gpu;
}

async function start() {
  showEngine(await remote.call('start', { allowSoftware }));
  for (const file of files.values()) await remote.call('load', file);
}

async function call(name, argument) {
  try {
    await (starting ??= start());
    return await remote.call(name, argument);
  } catch (error) {
    if (['WorkerFailed', 'LoadFailed'].includes(error.code)) cancel();
    throw error;
  }
}

function cancel() {
  remote.stop();
  starting = undefined;
}

function showError(error) {
  editor.markLine(error?.line);
  const place = error?.line ? ` on line ${error.line}` : '';
  byId('code-error').replaceChildren(
    ...(error ? [element('b', {}, error.code + place), error.message] : []),
  );
}

function describePlace({ cpu, gpu }, threads) {
  if (gpu) return cpu ? 'GPU and CPU' : 'GPU';
  return `CPU, ${plural(threads, 'thread')}`;
}

function showOutcome({
  text,
  planHtml = '',
  resultHtml,
  steps = [],
  milliseconds,
  ranOn,
  threads,
}) {
  // Lazuli escapes all text in the HTML that it makes.
  byId('plan').innerHTML = planHtml;
  if (resultHtml) byId('result').innerHTML = resultHtml;
  else byId('result').replaceChildren(element('pre', {}, text));
  const operations = steps.reduce((count, fused) => count + fused, 0);
  const ran = ranOn && steps.length > 0;
  byId('fused').textContent =
    steps.length > 0 ? `${plural(operations, 'op')} → ${plural(steps.length, 'step')}` : '–';
  byId('place').textContent = ran ? describePlace(ranOn, threads) : '–';
  byId('time').textContent = ran ? formatTime(milliseconds) : '–';
}

function setState(state) {
  panel.dataset.state = state;
  byId('run').textContent = state === 'running' ? 'Stop' : 'Run';
}

async function run() {
  clearTimeout(typingTimer);
  if (running) cancel();
  setState('running');
  const mine = (running = call('run', { code: editor.text, device: byId('device').value }));
  const { outcome, error } = await mine.then(
    (outcome) => ({ outcome }),
    (error) => ({ error }),
  );
  if (running !== mine) return;
  running = undefined;
  if (outcome) showOutcome(outcome);
  showError(
    error && wasCancelled(error)
      ? { code: 'Stopped', message: 'Edit the code, or run it again.' }
      : error,
  );
  setState(outcome ? 'done' : 'failed');
}

function showTensor(name) {
  editor.text = `${editor.text.trimEnd()}\n${name}`;
  markExample();
  run();
}

async function addFiles(list) {
  if (running) cancel();
  const problems = [];
  let first;
  for (const file of [...list]) {
    try {
      const { added, all, skipped } = await call('load', file);
      files.delete(file.name);
      files.set(file.name, file);
      first ??= added[0];
      for (const [name, reason] of skipped.slice(0, LISTED_ENTRIES))
        problems.push(`${file.name}: skipped '${name}': ${reason}`);
      if (skipped.length > LISTED_ENTRIES)
        problems.push(`${file.name}: skipped ${skipped.length - LISTED_ENTRIES} more`);
      const chip = ({ name, type }) =>
        element('button', { onclick: () => showTensor(name) }, name, span('faint', ` ${type}`));
      byId('tensors').replaceChildren(...all.map(chip));
    } catch (error) {
      problems.push(`${file.name}: ${error.message}`);
    }
  }
  byId('file-error').textContent = problems.join('\n');
  if (first) showTensor(first);
}

function acceptFiles() {
  const picker = byId('files');
  picker.addEventListener('change', async () => {
    await addFiles(picker.files);
    picker.value = '';
  });
  // Anywhere on the page, since a near miss would otherwise open the file in its place.
  for (const type of ['dragover', 'dragleave', 'drop']) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes('Files')) return;
      event.preventDefault();
      panel.classList.toggle('dropping', type === 'dragover');
      if (type !== 'drop') return;
      byId('editor').scrollIntoView({ block: 'nearest' });
      addFiles(event.dataTransfer.files);
    });
  }
}

function markExample() {
  for (const button of byId('examples').children)
    button.setAttribute('aria-pressed', EXAMPLES[button.textContent] === editor.text);
}

function openExample(name) {
  editor.text = EXAMPLES[name];
  showOutcome({ text: '' });
  markExample();
  run();
}

export function setUpPlayground() {
  const names = Object.keys(EXAMPLES);
  byId('examples').append(
    ...names.map((name) => element('button', { onclick: () => openExample(name) }, name)),
  );
  byId('run').addEventListener('click', () => (running ? cancel() : run()));
  byId('device').addEventListener('change', run);
  byId('editor').addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey)) run();
  });
  acceptFiles();
  openExample(names[0]);
}
