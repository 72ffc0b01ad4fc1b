// Each of ONNX's node tests passes, or is refused for what it names.
import { init } from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { casesIn, difference } from './node-cases.mjs';

await init();
const nodes = casesIn('node');
if (!nodes) process.stderr.write("Skipping ONNX's node tests, which need micromamba\n");
const whenInstalled = nodes || process.env.CI ? test : test.skip;

// These expect the numbers of NumPy's random stream.
const RANDOM = /bernoulli.*expanded/;
// These expect 2e-7 where the exact answer is 0, so they are held to the rounding of their largest element.
const NOISY = /^test_dft_inverse(_opset19)?$/;

async function outcomeOf({ name, path, inputs, outputs }) {
  try {
    const [model, given] = [await loadOnnx(path), inputs()];
    const results = model.run(
      Object.fromEntries(model.inputs.map((port, at) => [port.name, given[at]])),
    );
    const problem = outputs()
      .map((expected, at) =>
        difference(
          results[model.outputs[at].name],
          expected,
          NOISY.test(name) ? { atol: 1e-5 } : {},
        ),
      )
      .find(Boolean);
    return problem ? `${name}: ${problem}` : 'passed';
  } catch (error) {
    return error.code === 'UnsupportedOperator' ? 'refused' : `${name}: ${error.message}`;
  }
}

async function expectOutcomes(cases, fewest) {
  const outcomes = [];
  for (const each of cases) if (!RANDOM.test(each.name)) outcomes.push(await outcomeOf(each));
  expect(outcomes.filter((outcome) => !['passed', 'refused'].includes(outcome))).toEqual([]);
  expect(outcomes.filter((outcome) => outcome === 'passed').length).toBeGreaterThanOrEqual(fewest);
}

whenInstalled('the node tests', () => expectOutcomes(nodes, 1463));

whenInstalled("the models of PyTorch's early exporters", () =>
  expectOutcomes(['pytorch-converted', 'pytorch-operator', 'simple'].flatMap(casesIn), 100),
);
