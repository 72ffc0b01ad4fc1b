// Shares the event loop between all asynchronous work and the rest of the program. There is one
// clock, since many short runs hold the loop as surely as one long run.

/** How long work may hold the event loop: half a frame at 60 Hz. */
const SLICE_MILLISECONDS = 8;

/** A timer would wait 4 ms in a browser, and a second in a hidden tab. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === 'function') return void setImmediate(resolve);
    // As in jsdom.
    if (typeof MessageChannel !== 'function') return void setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

let sliceEnd: number | undefined;
let lastInLine = Promise.resolve();

async function endSliceAtNextTurn(): Promise<void> {
  await nextTurn();
  sliceEnd = undefined;
}

/** The milliseconds for which work may yet go on. The first call in a turn starts the clock. */
export function timeLeft(): number {
  const now = performance.now();
  if (sliceEnd === undefined) {
    sliceEnd = now + SLICE_MILLISECONDS;
    void endSliceAtNextTurn();
  }
  return sliceEnd - now;
}

/** Lets the event loop turn. Each caller has a turn to itself, in the order in which they came. */
export const giveWay = (): Promise<void> => (lastInLine = lastInLine.then(endSliceAtNextTurn));
