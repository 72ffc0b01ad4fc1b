// Starts the longest files first, so that no worker is left to finish one of them alone.
import Sequencer from '@jest/test-sequencer';

const isLong = ({ path }) => /tests.(gpu|demo)./.test(path);

export default class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
