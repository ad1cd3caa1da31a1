import type { JSX } from "preact";
import type { Translated } from "../../model.ts";
import type { TermId } from "../glossary/glossary.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";

/** Draws text with the course's two kinds of markup: `code`, and [words](term) for a term of the glossary. */
export function Marked({ text }: { text: string }): JSX.Element {
  const parts = text.split(/(`[^`]+`|\[[^\]]+\]\([\w-]+\))/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("`")) return <code key={part + index}>{part.slice(1, -1)}</code>;
    const [words, id] = part.slice(1, -1).split("](");
    return (
      <Term key={part + index} id={id as TermId}>
        {words}
      </Term>
    );
  });
  return <>{parts}</>;
}

export function Prose({ text }: { text: Translated }): JSX.Element {
  return <Marked text={useWords(text)} />;
}
