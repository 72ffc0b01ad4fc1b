// Downloads, whose failures are worded for a visitor. Lazuli's own messages advise a site's author.
import { init } from 'lazuli';

const FOLDERS_OF_URL = /\w+:\/\/\S*\//g;

/** Runs `load`, and if that fails says in one short sentence that `what` is missing, and why. */
export async function loading(what, load) {
  try {
    return await load();
  } catch (error) {
    const reason = (error.cause ?? error).message.replace(FOLDERS_OF_URL, '').replace(/\.$/, '');
    throw Object.assign(new Error(`${what} could not be loaded: ${reason}.`), {
      code: 'LoadFailed',
    });
  }
}

export async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

export const startEngine = (options) => loading('The engine', () => init(options));
