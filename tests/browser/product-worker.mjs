import { multiply } from './product.mjs';

globalThis.onmessage = ({ data }) =>
  multiply(data)
    .catch(String)
    .then((result) => globalThis.postMessage(result));
