import type { QuizAnswer } from "../../course/measures.ts";

/** What a learner has done in one lesson or incident. */
export interface Progress {
  /** By round. An incident has one: its diagnosis. */
  readonly guesses?: Readonly<Record<number, QuizAnswer | undefined>>;
  readonly isDone?: boolean;
}

export interface ChapterProps {
  /** Such as "Lesson 3". */
  readonly label: string;
  /** From the address. 0 is the run with nothing changed. */
  readonly variant: number;
  readonly progress: Progress;
  /** Undefined takes the round's guess back. */
  readonly saveGuess: (round: number, guess: QuizAnswer | undefined) => void;
  readonly markDone: () => void;
  /** The link to what follows. */
  readonly onward: { readonly href: string; readonly text: string };
}
