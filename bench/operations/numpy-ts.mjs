// A case in numpy-ts, where its Python is also JavaScript that gives an array there.
import { installPeersIfMissing } from '../install.mjs';

installPeersIfMissing(['numpy-ts']);
const np = await import('numpy-ts');

const DTYPES = { f32: 'float32', f64: 'float64', i32: 'int32', i64: 'int64', bool: 'bool' };
const ONE_CALL = /^np\.[\w.]+\([\w.,\- ]*\)$/;

/** Undefined if it cannot run the case. */
export function inNumpyTs({ theirs }, tensors) {
  if (!ONE_CALL.test(theirs) || !Object.values(tensors).every(({ dtype }) => DTYPES[dtype])) return;
  const arrays = Object.values(tensors).map((x) =>
    np.array(Array.from(x.data()), DTYPES[x.dtype]).reshape(...x.shape),
  );
  const call = new Function('np', ...Object.keys(tensors), `return ${theirs}`);
  const run = () => [call(np, ...arrays)].flat().forEach((result) => result?.dispose?.());
  const release = () => arrays.forEach((array) => array.dispose());
  try {
    run();
    return { run, release };
  } catch {
    release();
  }
}
