// Where each mask lies in its group's key streams. A call to the platform's AES costs far more than a
// small mask does, so small ones lie side by side in one page.
import { wireBytesOf, type Program, type ProgramNode } from './program.js';
import { expand } from '../transport/randomness.js';

const PAGE_BYTES = 16_384;

interface Page {
  group: string;
  /** The position of its first draw, which no other page has. */
  site: number;
  bytes: number;
  /** How many of its masks each party reads. */
  readers: Map<string, number>;
}

type Layout = Map<ProgramNode, { page: Page; start: number }>;

/** Draws go in the order of their first use, so that a page is soon done with. */
function layOut(program: Program): Layout {
  const firstUse = (mask: ProgramNode) => Math.min(...mask.readers);
  const masks = program.nodes.filter((node) => node.name === 'mask' && node.readers.length > 0);
  const layout: Layout = new Map();
  const open = new Map<string, Page>();
  for (const mask of masks.sort((a, b) => firstUse(a) - firstUse(b))) {
    const draw = program.nodes[mask.inputs[0]];
    let place = layout.get(draw);
    if (!place) {
      const [group, bytes] = [program.groupOf(draw), wireBytesOf(draw)];
      let page = open.get(group);
      if (!page || page.bytes + bytes > PAGE_BYTES)
        open.set(group, (page = { group, site: draw.position, bytes: 0, readers: new Map() }));
      layout.set(draw, (place = { page, start: page.bytes }));
      page.bytes += bytes;
    }
    layout.set(mask, place);
    const [{ readers }, party] = [place.page, mask.party as string];
    readers.set(party, (readers.get(party) ?? 0) + 1);
  }
  return layout;
}

const layouts = new WeakMap<Program, Layout>();

/** One party's masks in one run. */
export class Masks {
  /** By group. */
  readonly keys = new Map<string, CryptoKey>();
  readonly #layout: Layout;
  readonly #pages = new Map<Page, { stream: Promise<Uint8Array>; unread: number }>();

  constructor(program: Program) {
    layouts.set(program, (this.#layout = layouts.get(program) ?? layOut(program)));
  }

  /** Each mask is taken once. */
  async take(mask: ProgramNode): Promise<Uint8Array> {
    const { page, start } = this.#layout.get(mask) as { page: Page; start: number };
    const held = this.#pages.get(page) ?? {
      stream: expand(this.keys.get(page.group) as CryptoKey, page.site, page.bytes),
      unread: page.readers.get(mask.party as string) as number,
    };
    if (--held.unread > 0) this.#pages.set(page, held);
    else this.#pages.delete(page);
    return (await held.stream).subarray(start, start + wireBytesOf(mask));
  }
}
