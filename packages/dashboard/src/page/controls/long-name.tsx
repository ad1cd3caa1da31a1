import type { JSX } from "preact";

/** A name of up to this many letters has room everywhere. */
const SHORT_LETTERS = 16;
/** This many letters at a name's end are always shown. They hold a partition's number, and tell similar names apart. */
const KEPT_LETTERS = 8;

/** A name that loses its middle where it does not fit. */
export function LongName({ name }: { name: string }): JSX.Element {
  const letters = Array.from(name);
  if (letters.length <= SHORT_LETTERS) return <>{name}</>;
  // Without the label, a screen reader would take the two parts for two words.
  return (
    <span class="long-name" role="img" aria-label={name} title={name}>
      <span>{letters.slice(0, -KEPT_LETTERS).join("")}</span>
      {letters.slice(-KEPT_LETTERS).join("")}
    </span>
  );
}
