// What the `lazuli` entry point exports of this folder.
export { fromImage } from './from-image.js';
export type { DrawnImage, Pixels } from './image.js';
