// Plays one host of the product, in any runtime. It prints its port, and then how the run ended.
import * as lazuli from '../../../dist/index.js';
import * as secure from '../../../dist/secure/index.js';
import { inputsOf, product } from './product.mjs';

const options = JSON.parse(process.argv[2]);
const { as } = options;
await lazuli.init({ threads: 1 });
try {
  const transport = await secure.socketTransport(options);
  console.log(JSON.stringify({ port: transport.port }));
  const { z } = await product(secure).run({ as, inputs: inputsOf(lazuli, as), transport });
  console.log(JSON.stringify({ z: String(z?.item()) }));
  transport.close();
} catch ({ code, message }) {
  console.log(JSON.stringify({ code, message }));
}
