// A language model of the Llama family, from its safetensors file.
import { arange, compile, concat, scalar, scope, tensor, zeros } from 'lazuli';
import { loadSafetensors } from 'lazuli/io';
import { attention, rmsNorm, rope, silu } from 'lazuli/nn';
import { download, downloadJson } from './hub.mjs';

/** With `bits` 4 or 8 its matrices are quantised, with 16 they stay as stored, and with 32 they are `f32`. */
export async function loadLlama(name, bits) {
  const config = await downloadJson(name, 'config.json');
  const stored = await loadSafetensors(await download(name, 'model.safetensors'), {
    keepDType: true,
  });
  const { num_attention_heads: heads, num_key_value_heads: shared, hidden_size: hidden } = config;
  const width = hidden / heads;

  // The file has a row for each output. Matrices that take the same input become one.
  const matrix = (...names) =>
    scope(() => {
      const joined = concat(names.map((each) => stored.get(`${each}.weight`))).transpose();
      return bits < 16
        ? joined.quantize({ bits })
        : (bits === 32 ? joined.cast('f32') : joined).packed();
    });
  const norm = (each) => ({
    scale: stored.get(`${each}.weight`).cast('f32').materialize(),
    eps: config.rms_norm_eps,
  });

  const words = matrix('model.embed_tokens');
  const head = stored.has('lm_head.weight') ? matrix('lm_head') : words;
  const lastNorm = norm('model.norm');
  const layers = Array.from({ length: config.num_hidden_layers }, (_, at) => {
    const own = (...names) => names.map((each) => `model.layers.${at}.${each}`);
    return {
      attentionNorm: norm(...own('input_layernorm')),
      qkv: matrix(...own('self_attn.q_proj', 'self_attn.k_proj', 'self_attn.v_proj')),
      mix: matrix(...own('self_attn.o_proj')),
      denseNorm: norm(...own('post_attention_layernorm')),
      up: matrix(...own('mlp.gate_proj', 'mlp.up_proj')),
      down: matrix(...own('mlp.down_proj')),
    };
  });
  stored.clear();

  // The position is a `scalar()`, so one trace serves every token, and the caches grow in place.
  const forward = compile((ids, caches, position, wantsAll) => {
    const [tokens] = ids.shape;
    const places = arange(tokens).add(position).cast('i32');
    let x = words.take(ids, 1).transpose().cast('f32');
    const grown = layers.map((layer, at) => {
      const byHead = rmsNorm(x, layer.attentionNorm)
        .matmul(layer.qkv)
        .reshape([tokens, -1, width])
        .swapAxes(0, 1);
      const turned = rope(byHead.slice([0, heads + shared]), {
        offset: position,
        base: config.rope_theta,
      });
      const fresh = [turned.slice([heads, null]), byHead.slice([heads + shared, null])];
      const [keys, values] = caches[at].map((cache, kind) =>
        cache.withAt([null, places], fresh[kind]),
      );
      const seen = attention(turned.slice([0, heads]), keys, values, {
        causal: true,
        length: position.add(tokens),
      });
      x = x.add(seen.swapAxes(0, 1).reshape([tokens, hidden]).matmul(layer.mix));
      const [gate, up] = rmsNorm(x, layer.denseNorm).matmul(layer.up).split(2, -1);
      x = x.add(silu(gate).mul(up).matmul(layer.down));
      return [keys, values];
    });
    return { logits: rmsNorm(wantsAll ? x : x.slice(-1), lastNorm).matmul(head), caches: grown };
  });

  /** Functions that read more tokens of one text, and give the logits after the last, or after each. */
  return function startText(capacity) {
    let caches = layers.map(() =>
      [0, 1].map(() => zeros([shared, capacity, width], { dtype: 'f32' }).materialize()),
    );
    let position = 0;
    const inputsFor = (ids, wantsAll) => [
      tensor(ids, { dtype: 'i32' }),
      caches,
      scalar(position),
      wantsAll,
    ];
    const advance = (ids, result) => {
      [caches, position] = [result.caches, position + ids.length];
      return result.logits;
    };
    return {
      read: (ids, wantsAll = false) => advance(ids, forward(...inputsFor(ids, wantsAll))),
      // The caches and the logits stay on the GPU, if that is in use.
      readAsync: async (ids, options) =>
        advance(ids, await forward.runAsync(inputsFor(ids, false), { keep: true, ...options })),
    };
  };
}
