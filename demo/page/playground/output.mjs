// Shows what the playground's worker reports.
import { byId, element, formatTime, plural } from '../dom.mjs';

export function showEngine(info) {
  if (!info) return byId('engine').replaceChildren(element('li', {}, 'no engine yet'));
  const { threads, threadsReason, relaxedSimd, gpu } = info;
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

export function showError(error) {
  const place = error?.line ? ` on line ${error.line}` : '';
  byId('code-error').replaceChildren(
    ...(error ? [element('b', {}, error.code + place), error.message] : []),
  );
}

export function showLog(text) {
  const log = byId('log');
  log.append(`${text}\n`);
  log.scrollTop = log.scrollHeight;
}

export function showTime(title, text) {
  byId('time-title').textContent = title;
  byId('time').textContent = text;
}

function describePlace({ cpu, gpu, threads }) {
  if (gpu) return cpu ? 'GPU and CPU' : 'GPU';
  return `CPU, ${plural(threads, 'thread')}`;
}

// Lazuli escapes all text in the HTML that it makes.
const partView = ({ label, html, text }) =>
  element(
    'div',
    {},
    label ? element('h4', {}, label) : '',
    html ? element('div', { innerHTML: html }) : element('pre', {}, text),
  );

export function showOutcome(
  { parts = [], planHtml = '', planLabel, steps = [], milliseconds, ranOn },
  title = 'Result',
) {
  byId('plan-title').textContent = planLabel ? `Graph and plan of ${planLabel}` : 'Graph and plan';
  byId('plan').innerHTML = planHtml;
  byId('result-title').textContent = title;
  byId('result').replaceChildren(...parts.map(partView));
  const operations = steps.reduce((count, fused) => count + fused, 0);
  const ran = ranOn?.cpu || ranOn?.gpu;
  byId('fused').textContent =
    steps.length > 0 ? `${plural(operations, 'op')} → ${plural(steps.length, 'step')}` : '–';
  byId('place').textContent = ran ? describePlace(ranOn) : '–';
  showTime('Best time', ran ? formatTime(milliseconds) : '–');
}
