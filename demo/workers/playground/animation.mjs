// What `animate` gives: a state that takes a step for each frame that the page asks for.
import { materialize, materializeAsync } from 'lazuli';

export class Animation {
  #state;
  #advance;
  #draw;

  constructor(initial, advance, draw = (state) => state) {
    if (typeof advance !== 'function' || typeof draw !== 'function')
      throw new TypeError('animate takes a state, a function to advance it, and one to draw it');
    this.#state = materialize(initial);
    this.#advance = advance;
    this.#draw = draw;
  }

  /** The next state and its picture, not yet computed. */
  upcoming() {
    const state = this.#advance(this.#state);
    if (state === undefined) throw new TypeError('animate: advance must return the next state');
    const picture = this.#draw(state);
    if (!picture?.toImageData) throw new TypeError('animate: draw must return a tensor');
    return { state, picture };
  }

  async nextFrame(device) {
    const { state, picture } = await materializeAsync(this.upcoming(), { device });
    this.#state = state;
    return picture.toImageData();
  }
}
