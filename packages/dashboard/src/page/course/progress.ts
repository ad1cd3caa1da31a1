import type { QuizAnswer } from "../../course/measures.ts";

/** What a learner has done in one lesson or incident. */
export interface Progress {
  /** The learner's answer in each round. An incident has only one, the diagnosis. */
  readonly guesses?: Readonly<Record<number, QuizAnswer | undefined>>;
  readonly isDone?: boolean;
}

export interface ChapterProps {
  /** Such as "Lesson 3". */
  readonly label: string;
  /** The number of the round or replay in the address. 0 is the run with no setting changed. */
  readonly variant: number;
  readonly progress: Progress;
  /** Undefined takes the round's guess back. */
  readonly saveGuess: (round: number, guess: QuizAnswer | undefined) => void;
  readonly markDone: () => void;
  /** The link to what follows. */
  readonly onward: { readonly href: string; readonly text: string };
}
