import type { Answer } from "../../course/measures.ts";

/** What a learner has done in one lesson or incident. */
export interface Progress {
  /** By round. An incident has one: its diagnosis. */
  readonly guesses?: Readonly<Record<number, Answer>>;
  readonly isDone?: boolean;
}

export interface ChapterProps {
  /** Such as "Lesson 3". */
  readonly label: string;
  /** From the address. 0 is the run with nothing changed. */
  readonly variant: number;
  readonly progress: Progress;
  readonly save: (progress: Progress) => void;
  /** The link to what follows. */
  readonly onward: { readonly href: string; readonly text: string };
}
