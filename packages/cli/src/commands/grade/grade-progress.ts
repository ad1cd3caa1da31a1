import { outcomeOf, type GradeOptions } from "@tidemark/grade";
import { seconds } from "@tidemark/wording";
import { printable } from "../../output/text.ts";

const REMINDER_MS = 10_000;

const STAGES = {
  failures: "trying the failures",
  search: "going on with other combinations",
  "cut-down": "looking for a short drill that shows the harm",
};

/** Prints a line on standard error when a failure has been tried, and a reminder after every 10 s of silence. */
export function progressPrinter(): Pick<GradeOptions, "onProgress" | "onStage"> & { stop(): void } {
  const [startedAt, running, done] = [performance.now(), new Set<string>(), new Set<string>()];
  let total: number | undefined;
  const say = (text: string): void => {
    console.error(`${seconds(performance.now() - startedAt).padStart(8)}  ${text}`);
    reminder.refresh();
  };
  const reminder = setInterval(() => say(`running ${[...running].join(", ") || "the last checks"}`), REMINDER_MS);
  return {
    onStage(stage, count) {
      total = count;
      for (const names of [running, done]) names.clear();
      say(STAGES[stage]);
    },
    onProgress(failure, outcome) {
      if (outcome === undefined) {
        running.add(failure);
        if (done.delete(failure)) say(`running ${failure} again, with no other drill beside it`);
        else if (failure.startsWith("no-faults")) say(`running ${failure}`);
        return;
      }
      running.delete(failure);
      const why = outcome.problems[0] === undefined ? "" : `. ${printable(outcome.problems[0])}`;
      const { size } = done.add(failure);
      say(`${total === undefined ? "" : `[${size}/${total}] `}${failure}: ${outcomeOf(outcome)}${why}`);
    },
    stop: () => clearInterval(reminder),
  };
}
