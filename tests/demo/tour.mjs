// Runs in the demo page, uses each panel, and logs what it saw. Firefox's driver can only listen.
const STALL_MILLISECONDS = 300_000;

const byId = (id) => document.getElementById(id);

async function until(isSo) {
  while (!isSo()) await new Promise((resolve) => setTimeout(resolve, 20));
}

async function textOnceIt(id, pattern) {
  await until(() => pattern.test(byId(id).textContent));
  return byId(id).textContent;
}

const stateIs = (...states) => until(() => states.includes(byId('playground').dataset.state));

async function runLink(code) {
  location.hash = new URLSearchParams({ code });
  await stateIs('held');
  byId('run').click();
  await stateIs('done', 'failed', 'live');
  return byId('code-error').textContent || byId('result').textContent;
}

async function tour(seen) {
  await stateIs('done', 'failed');
  seen.example = byId('fused').textContent;
  seen.module = await runLink("import { eye } from 'lazuli';\nawait 0;\neye(2).toArray()");
  seen.mistake = await runLink('1;\nones([2, 3]).matmul(ones([2, 3]))');
  await runLink("setTimeout(() => {\n  throw new Error('late');\n})");
  seen.lateError = await textOnceIt('code-error', /late/);

  const transfer = new DataTransfer();
  transfer.items.add(new File([await (await fetch('mnist.npz')).blob()], 'mnist.npz'));
  byId('files').files = transfer.files;
  byId('files').dispatchEvent(new Event('change'));
  await stateIs('done', 'failed');
  seen.file = await runLink('labels.slice([0, 3]).toArray()');

  await runLink('animate(zeros([2, 2]), (x) => x.add(0.01))');
  seen.frames = await textOnceIt('time', /second/);
  byId('run').click();

  byId('train').click();
  await textOnceIt('train-note', /^(?!Loading|Training)./);
  seen.accuracy = Number.parseFloat(byId('accuracy').textContent);
  await until(() => byId('neighbours').ariaBusy === 'false');
  seen.digit = [byId('vote').textContent, byId('guess').textContent];

  byId('meaning').dataset.model = 'model/';
  byId('fetch-model').click();
  await textOnceIt('model-note', /^(?!Loading)./);
  await until(() => byId('matches').ariaBusy !== 'true');
  seen.match = byId('matches').firstChild?.textContent;

  byId('start-auction').click();
  await textOnceIt('auction-note', /^(?!Bidding)./);
  seen.winner = document.querySelector('.learnt').textContent;
}

// A tour that stalls still reports, before the test gives up, so that its failure shows where.
const seen = {};
await Promise.race([tour(seen), new Promise((resolve) => setTimeout(resolve, STALL_MILLISECONDS))]);
console.log(`Tour: ${JSON.stringify(seen)}`);
