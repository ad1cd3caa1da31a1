// The sandbox keeps its drill in the page's address, so that a link or a reload leads to the same moment.
import { MAX_DRILL_BYTES } from "../../story/model.ts";
import { pack, unpack } from "../browser/packed-text.ts";

/** Even the largest drill packs into a far shorter address than this. */
const MAX_ADDRESS_LENGTH = MAX_DRILL_BYTES;

export class AddressError extends Error {
  constructor(readonly problem: "damaged" | "too-large") {
    super(problem);
  }
}

export async function sandboxAddress(
  path: string,
  text: string,
  isCounted = false,
  partition?: string,
): Promise<string> {
  const shown = partition === undefined ? "" : `partition=${encodeURIComponent(partition)}&`;
  return `#${path}?${isCounted ? "counted&" : ""}${shown}drill=${await pack(text)}`;
}

/** Unpacks an address's drill. It stops at the size limit, so that a small address cannot unpack into a vast text. */
export async function unpackDrill(drill: string): Promise<string> {
  if (drill.length > MAX_ADDRESS_LENGTH) throw new AddressError("too-large");
  try {
    const reader = unpack(drill)
      .pipeThrough(new TextDecoderStream("utf-8", { fatal: true }))
      .getReader();
    for (let text = ""; text.length <= MAX_DRILL_BYTES;) {
      const { done, value } = await reader.read();
      if (done) return text;
      text += value;
    }
    await reader.cancel();
  } catch {
    throw new AddressError("damaged");
  }
  throw new AddressError("too-large");
}
