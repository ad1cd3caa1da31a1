const MAX_SHOWN_BYTES = 200;
const MAX_NAME_LENGTH = 40;
/** Matches the decoder's stand-in for bytes that are not UTF-8, a byte order mark, or a control character. */
const NOT_TEXT = /[\uFFFD\uFEFF]|(?![\t\n\r])\p{Cc}/u;

/** A key or a value for the page: text as it is, and anything else in hex. */
export function showBytes(bytes: Buffer | null): string | null {
  if (bytes === null) return null;
  const [start, more] = [bytes.subarray(0, MAX_SHOWN_BYTES), bytes.length > MAX_SHOWN_BYTES ? "…" : ""];
  // If the value was cut short, `stream` drops a character that the cut has split. A value that itself ends in the
  // middle of a character is not text.
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(start, { stream: more !== "" });
  return (NOT_TEXT.test(text) ? `0x${start.toString("hex")}` : text) + more;
}

/** Shortens a value so that it can name its record in a sentence. Values often differ at only one end, so both stay. */
export function shorten(value: string): string {
  const letters = Array.from(value);
  const half = MAX_NAME_LENGTH / 2;
  return letters.length <= MAX_NAME_LENGTH + 1
    ? value
    : [...letters.slice(0, half), "…", ...letters.slice(-half)].join("");
}
