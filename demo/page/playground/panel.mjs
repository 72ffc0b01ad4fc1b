// The playground: code on one side, and its plan and result on the other.
import { byId } from '../dom.mjs';
import { play } from './animation.mjs';
import { completeWith } from './completion.mjs';
import { Editor } from './editor.mjs';
import { acceptFiles, Files } from './files.mjs';
import { showEngine, showError, showLog, showOutcome } from './output.mjs';
import { Programs } from './programs.mjs';
import { Sandbox } from './sandbox.mjs';
import { hideLink, share } from './sharing.mjs';

const TYPING_PAUSE_MILLISECONDS = 350;
const HELD = 'This code came from a link. Read it, then press Run if you trust it.';
const NOT_STORED = 'This browser will not store your code, so copy it before you leave.';

const sandbox = new Sandbox(showEngine);
const files = new Files(sandbox, { onPick: showVariable, onRemove: runUnlessHeld });
const editor = new Editor(byId('editor'), {
  complete: completeWith(() => files.variables),
  onEdit,
  onOpen,
  onRun: runOnRequest,
});
const programs = new Programs(editor);
let job = new AbortController();
let typingTimer;
let isStored = true;

const isBusy = () => ['running', 'live'].includes(byId('playground').dataset.state);

function setState(state) {
  byId('playground').dataset.state = state;
  byId('run').textContent = isBusy() ? 'Stop' : 'Run';
}

function showNotes(...more) {
  const notes = [editor.program.isHeld && HELD, !isStored && NOT_STORED, ...more];
  byId('code-note').textContent = notes.filter(Boolean).join('\n');
}

function setError(error) {
  editor.markLine(error?.line);
  showError(error);
}

/** Whatever was under way may no longer touch the page. */
function newJob(state) {
  clearTimeout(typingTimer);
  job.abort();
  job = new AbortController();
  setState(state);
  return job.signal;
}

async function run(code, title) {
  const signal = newJob('running');
  let lateError;
  const onEvent = ({ log, hidden, error }) => {
    if (signal.aborted) return;
    if (log !== undefined) showLog(log);
    if (hidden) showNotes(`This code declares its own ${hidden.join(', ')}, hiding your file's.`);
    if (error) setError((lateError = error));
  };
  byId('log').replaceChildren();
  showNotes();
  try {
    await files.settled;
    if (signal.aborted) return;
    const outcome = await sandbox.run(code, byId('device').value, onEvent);
    if (signal.aborted) return;
    showOutcome(outcome, title);
    setError(lateError);
    setState(outcome.isAnimation ? 'live' : 'done');
    if (outcome.isAnimation) await play(() => sandbox.nextFrame(), signal);
  } catch (error) {
    if (signal.aborted) return;
    setError(error);
    setState('failed');
  }
}

function runUnlessHeld() {
  files.clearMessages();
  if (!editor.program.isHeld) return run(editor.text);
  const signal = newJob('held');
  files.settled.then(() => signal.aborted || sandbox.endWork());
  showNotes();
  showOutcome({});
  setError();
}

function runOnRequest() {
  if (editor.program.isHeld) {
    editor.program.isHeld = false;
    isStored = programs.save();
  }
  runUnlessHeld();
}

function stop() {
  const wasLive = byId('playground').dataset.state === 'live';
  newJob(wasLive ? 'done' : 'failed');
  files.stop();
  sandbox.stop();
  if (!wasLive) setError({ code: 'Stopped', message: 'Edit the code, or run it again.' });
}

/** It runs apart from the editor's code, which may fail, or have a variable of the same name. */
function showVariable({ name, fileName }) {
  if (!editor.program.isTyped) editor.open({ text: name });
  return run(name, `${name}, from ${fileName}`);
}

async function addFiles(list) {
  if (list.length === 0) return;
  const signal = newJob('running');
  const first = await files.add(list);
  if (signal.aborted) return;
  if (first) showVariable(first);
  else setState(byId('code-error').textContent ? 'failed' : 'done');
}

function onEdit() {
  isStored = programs.save();
  hideLink();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(runUnlessHeld, TYPING_PAUSE_MILLISECONDS);
}

function onOpen() {
  programs.noteOpened();
  hideLink();
  showOutcome({});
  // Once the editor has finished its update, and unless a file's variable is by then being shown.
  const signal = newJob('running');
  queueMicrotask(() => signal.aborted || runUnlessHeld());
}

export function setUpPlayground() {
  byId('run').addEventListener('click', () => (isBusy() ? stop() : runOnRequest()));
  byId('share').addEventListener('click', () => share(editor.text));
  byId('device').addEventListener('change', runUnlessHeld);
  acceptFiles(addFiles);
  programs.start();
  // Held code starts nothing, but the header should still name the engine.
  sandbox.start();
}
