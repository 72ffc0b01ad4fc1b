// Fourier transforms and their windows. ONNX keeps a complex number's parts on a last axis.
import { complex } from '../../ops/complex.js';
import { as, iota, minus, stacked, type Term } from '../../ops/composite.js';
import { fft } from '../../ops/fft.js';
import { numbersIn, sizesIn, tensorOf } from '../values/data.js';
import { DTYPE, NUMBER } from './attributes.js';
import { axisIn, operator, type Operator } from './operator.js';

// In f32, a weak bin can cancel to exactly 0, and models divide by it to find a phase.
function numbersOf(given: Term): Term {
  const x = as(given, 'f64');
  return x.shape.at(-1) === 1 ? x.squeeze(-1) : complex(x.slice('...', 0), x.slice('...', 1));
}

function spectrum(x: Term, axis: number, n: number | undefined, isHalved: boolean): Term {
  const y = (isHalved ? fft.rfft : fft.fft)(x, { axis, n });
  return stacked([y.real(), y.imag()], -1);
}

/** A sum of cosines with these weights. */
const cosineWindow = (...weights: number[]): Operator =>
  operator(
    { output_datatype: DTYPE, periodic: 1 },
    ([length], { output_datatype = 'f32', periodic }) => {
      const [size] = sizesIn(length);
      const angles = iota(size, 'f64')
        .mul(2 * Math.PI)
        .div(iota(1, 'f64').add(minus(size, periodic ? 0 : 1)));
      return weights
        .map((weight, turns) => angles.mul(turns).cos().mul(weight))
        .reduce((a, b) => a.add(b))
        .cast(output_datatype);
    },
  );

export const SIGNALS: Record<string, Operator> = {
  DFT: operator(
    { axis: NUMBER, inverse: 0, onesided: 0 },
    ([given, length, chosen], how, { opset }) => {
      const x = tensorOf(given);
      const axis = axisIn(
        x.rank,
        chosen ? numbersIn(chosen)[0] : (how.axis ?? (opset < 20 ? 1 : -2)),
      );
      const n = length && numbersIn(length)[0];
      if (!how.inverse) return as(spectrum(numbersOf(x), axis, n, how.onesided !== 0), x.dtype);
      const y = (how.onesided ? fft.irfft : fft.ifft)(numbersOf(x), { axis, n });
      return as(stacked(how.onesided ? [y] : [y.real(), y.imag()], -1), x.dtype);
    },
  ),
  STFT: operator({ onesided: 1 }, ([given, hop, taper, length], { onesided }) => {
    const [x, window] = [tensorOf(given), taper && tensorOf(taper)];
    const frames = numbersOf(x.rank === 2 ? x.unsqueeze(2) : x).slidingWindow(
      window?.size ?? numbersIn(length)[0],
      { step: numbersIn(hop)[0] },
    );
    return as(
      spectrum(window ? frames.mul(window) : frames, -1, undefined, onesided !== 0),
      x.dtype,
    );
  }),
  HannWindow: cosineWindow(0.5, -0.5),
  HammingWindow: cosineWindow(25 / 46, -21 / 46),
  BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
};
