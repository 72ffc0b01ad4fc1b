// What the `lazuli` entry point exports of this folder.
export { fromImage } from './from-image.js';
export type { DrawnImage, Pixels } from './image.js';
export type { PageElement } from './markup.js';
export type { DisplayOptions } from './values.js';
