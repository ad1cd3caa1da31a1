const MAX_SHOWN_BYTES = 200;
/** What the decoder puts for bytes that are not UTF-8, or a control character. */
const NOT_TEXT = /\uFFFD|(?![\t\n\r])\p{Cc}/u;

/** A key or a value for the page: text as it is, and anything else in hex. */
export function showBytes(bytes: Buffer | null): string | null {
  if (bytes === null) return null;
  const [start, more] = [bytes.subarray(0, MAX_SHOWN_BYTES), bytes.length > MAX_SHOWN_BYTES ? "…" : ""];
  // As a stream, a character that the cut has split is held back.
  const text = new TextDecoder().decode(start, { stream: true });
  return (NOT_TEXT.test(text) ? `0x${start.toString("hex")}` : text) + more;
}
