// The scripts that Emscripten writes into dist/wasm.
declare module '*.js' {
  export default function create(settings: object): Promise<import('./native.js').Native>;
}
