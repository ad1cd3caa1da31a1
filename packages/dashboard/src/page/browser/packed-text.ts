// Packed text is deflated and then written in base64url. The page carries its worker's script in this form, and the
// sandbox's address carries a drill.

export async function pack(text: string): Promise<string> {
  const deflated = await new Response(
    new Blob([text]).stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(deflated), (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** If the packed text is damaged, either this call throws or the stream fails. */
export function unpack(packed: string): ReadableStream<Uint8Array<ArrayBuffer>> {
  const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
}
