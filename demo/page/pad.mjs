// A pad to draw a digit on, by pointer or keyboard. Points run from 0 to 1 each way.

const KEY_STEP = 0.05;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// MNIST's digits fit a box of 20 pixels, with their centre of mass in the middle of 28.
const SIDE = 28;
const BOX = 20;
const PEN_PIXELS = 2.6;

function trace(context, strokes, place, lineWidth) {
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  Object.assign(context, { lineWidth, lineCap: 'round', lineJoin: 'round', strokeStyle: '#fff' });
  context.beginPath();
  for (const stroke of strokes) {
    const [x, y] = place(stroke[0]);
    // A line of no length would not be drawn.
    context.moveTo(x - 0.01, y);
    for (const point of stroke) context.lineTo(...place(point));
  }
  context.stroke();
}

function centreOfMass({ data }) {
  let [mass, x, y] = [0, 0, 0];
  for (let pixel = 0; pixel < SIDE * SIDE; pixel++) {
    const ink = data[4 * pixel + 3];
    mass += ink;
    x += ink * ((pixel % SIDE) + 0.5);
    y += ink * (Math.floor(pixel / SIDE) + 0.5);
  }
  return [x / mass, y / mass];
}

export class Pad {
  #context;
  #cursor;
  #onChange;
  #small = new OffscreenCanvas(SIDE, SIDE).getContext('2d', { willReadFrequently: true });
  #strokes;
  #pen = [0.5, 0.2];
  #isDown = false;
  // The one pointer that draws. Any other, such as a resting finger, is ignored.
  #pointerId;
  // The first touch replaces the sample.
  #isSample = true;

  constructor(holder, sample, onChange) {
    this.#context = holder.querySelector('canvas').getContext('2d');
    this.#cursor = holder.querySelector('.pen');
    this.#strokes = sample;
    this.#onChange = onChange;
    const pointAt = ({ clientX, clientY }) => {
      const { left, top, width, height } = holder.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    holder.addEventListener('pointerdown', (event) => {
      if (event.button !== 0 || this.#pointerId !== undefined) return;
      this.#pointerId = event.pointerId;
      holder.setPointerCapture(event.pointerId);
      this.#isDown = false;
      this.#move(pointAt(event));
      this.#press(true);
    });
    holder.addEventListener('pointermove', (event) => {
      if (event.pointerId === this.#pointerId) this.#move(pointAt(event));
    });
    holder.addEventListener('lostpointercapture', ({ pointerId }) => {
      if (pointerId !== this.#pointerId) return;
      this.#pointerId = undefined;
      this.#press(false);
    });
    holder.addEventListener('blur', () => this.#press(false));
    // Chromium takes a quick stroke for a fling despite `touch-action`, and the next tap only ends that.
    holder.addEventListener('touchmove', (event) => event.preventDefault(), { passive: false });
    holder.addEventListener('keydown', (event) => this.#onKey(event));
    this.#paint();
  }

  clear() {
    this.#strokes = [];
    this.#isDown = false;
    this.#changed();
  }

  /** The drawing as MNIST would have it, with the ink in the alpha channel. Undefined if it is empty. */
  toImageData() {
    const points = this.#strokes.flat();
    if (points.length === 0) return undefined;
    const ranges = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const scale = (BOX - PEN_PIXELS) / Math.max(0.1, ...ranges.map(([low, high]) => high - low));
    const drawAround = (middle) => {
      const place = (point) =>
        ranges.map(([low, high], axis) => middle[axis] + scale * (point[axis] - (low + high) / 2));
      trace(this.#small, this.#strokes, place, PEN_PIXELS);
      return this.#small.getImageData(0, 0, SIDE, SIDE);
    };
    return drawAround(centreOfMass(drawAround([SIDE / 2, SIDE / 2])).map((at) => SIDE - at));
  }

  #onKey(event) {
    const { key } = event;
    if (key in MOVES) this.#move(this.#pen.map((at, axis) => at + KEY_STEP * MOVES[key][axis]));
    else if (key === ' ' || key === 'Enter') this.#press(!this.#isDown);
    else if (key === 'Delete' || key === 'Backspace') this.clear();
    else return;
    event.preventDefault();
  }

  #press(isDown) {
    this.#isDown = isDown;
    if (!isDown) return this.#paint();
    if (this.#isSample) this.#strokes = [];
    this.#isSample = false;
    this.#strokes.push([this.#pen]);
    this.#changed();
  }

  #move(point) {
    this.#pen = point.map((at) => Math.min(Math.max(at, 0), 1));
    if (!this.#isDown) return this.#paint();
    this.#strokes.at(-1).push(this.#pen);
    this.#changed();
  }

  #changed() {
    this.#paint();
    this.#onChange();
  }

  #paint() {
    const { width } = this.#context.canvas;
    trace(this.#context, this.#strokes, (point) => point.map((at) => at * width), width / 16);
    [this.#cursor.style.left, this.#cursor.style.top] = this.#pen.map((at) => `${100 * at}%`);
    this.#cursor.classList.toggle('down', this.#isDown);
  }
}
