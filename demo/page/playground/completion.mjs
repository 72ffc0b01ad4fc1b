// Completes Lazuli's names, with the doc comments that the build gathers into names.json.
import { completionPath } from '@codemirror/lang-javascript';
import { element } from '../dom.mjs';

const ANIMATE = {
  name: 'animate',
  signatures: ['animate(state, advance, draw?)'],
  sentence:
    'Only in the playground, as the last expression. For each frame, the state becomes ' +
    'advance(state), and draw(state) is shown as toImageData would draw it.',
};

let names;

async function fetchNames() {
  try {
    return await (await fetch('names.json')).json();
  } catch {
    // The next key tries again.
    return undefined;
  }
}

const optionFor = ({ name, signatures, sentence }) => ({
  label: name,
  info: () => element('div', {}, ...signatures.map((text) => element('code', {}, text)), sentence),
});

/** A completion source. `fileVariables()` gives the `{ name, type }` of what dropped files hold. */
export const completeWith = (fileVariables) => async (context) => {
  const { path, name } = completionPath(context) ?? pathAfterCall(context) ?? {};
  if (!path || (path.length === 0 && !name && !context.explicit)) return null;
  names ??= await fetchNames();
  if (!names) return null;
  return {
    from: context.pos - name.length,
    options: optionsAfter(path, fileVariables()),
    validFor: /^[\w$]*$/,
  };
};

/** `completionPath` gives up on a member of anything but a name, as in `x.sum().me`. */
function pathAfterCall(context) {
  const member = context.matchBefore(/(?:^|[)\]])\s*\.[\w$]*$/);
  return member && { path: [''], name: member.text.split('.')[1] };
}

function optionsAfter(path, variables) {
  const owner = path.at(-1);
  if (owner === undefined) {
    const dropped = variables.map(({ name, type }) => ({ label: name, detail: type }));
    return [...[...names.globals, ANIMATE].map(optionFor), ...dropped];
  }
  if (Object.hasOwn(names.namespaces, owner)) return names.namespaces[owner].map(optionFor);
  // The editor knows no types, but `Math` and `console` are no tensors.
  return /^([A-Z]\w+|console)$/.test(owner) && owner in globalThis
    ? []
    : names.members.map(optionFor);
}
