// A Cloudflare Worker.
import { arange, full, init } from 'lazuli';
import wasmModule from 'lazuli/wasm/lazuli-relaxed.wasm';
import { compute } from './compute.js';
import { outcomeOf } from './report.js';

let refusals = 0;
WebAssembly.Module = new Proxy(WebAssembly.Module, {
  construct(Module, parameters) {
    try {
      return new Module(...parameters);
    } catch (error) {
      refusals++;
      throw error;
    }
  },
});

/** Runs one fused loop often enough that the engine tries to generate code for it. */
async function hotLoop() {
  const step = arange(2, { dtype: 'f32' }).broadcast([500_000, 2]).reshape([-1]).materialize();
  let x = full([1_000_000], 0, { dtype: 'f32' }).materialize();
  for (let i = 0; i < 50; i++) x = await x.add(step).mul(2).sub(x).sub(step).materializeAsync();
  return { last: x.slice([-2, null]).toArray(), refusals };
}

async function answer(path) {
  await init(path === '/unprepared' ? {} : { wasmModule });
  return path === '/loop' ? hotLoop() : compute();
}

export default {
  fetch: async ({ url }) => Response.json(await outcomeOf(answer(new URL(url).pathname))),
};
