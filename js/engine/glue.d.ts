// The modules that Emscripten writes.
declare module '*.mjs' {
  export default function create(settings: object): Promise<import('./native.js').Native>;
}
