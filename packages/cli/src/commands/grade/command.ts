import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { jsonOption, junitOption, reportOption, settingOptions } from "../../arguments/options.ts";

const text = { type: "string", requiresArg: true } as const;
const texts = { ...text, array: true } as const;
const count = { type: "number", requiresArg: true } as const;
const flag = { type: "boolean", default: false } as const;

export const grade = {
  usage: "grade",
  describe: "Crash your own service at the worst moments, and tell which delivery guarantee it kept",
  options: {
    exec: { ...text, demandOption: true, describe: "The shell command that runs your service" },
    reads: { ...text, demandOption: true, describe: "The topic that it reads" },
    writes: { ...texts, describe: "A topic that it writes; may be repeated" },
    outputs: {
      ...texts,
      describe: "A shell command that prints what it has stored, a line for each row; may be repeated",
    },
    calls: { ...texts, describe: "A variable that gets the URL of an HTTP API which tidemark plays; may be repeated" },
    prints: { ...flag, describe: "Its lines on standard output are the work itself" },
    depends: {
      ...texts,
      describe: "NAME=ADDRESS: that variable leads to the address through a proxy; may be repeated",
    },
    reset: { ...text, describe: "A shell command to run before each drill; drills then run one at a time" },
    "dead-letter": { ...texts, describe: "A topic where a record may end in place of its outputs; may be repeated" },
    ignore: { ...texts, describe: "A topic that it writes and that is not to be judged; may be repeated" },
    value: {
      ...texts,
      defaultDescription: "{id}",
      describe:
        "An input's value; {id} or {uuid} is its token, {n} its number, {now} the time; repeat it for each kind",
    },
    key: { ...text, describe: "Each input's key, with {id}, {uuid} or {n} in it" },
    header: { ...texts, describe: "NAME=TEMPLATE: a header of each input; may be repeated" },
    inputs: { ...text, describe: "A shell command that gets a line for each input, and prints that record as JSON" },
    expect: {
      ...text,
      default: "at-least-once",
      describe: "Fail below this: exactly-once, at-least-once, at-most-once or none",
    },
    ordered: { ...flag, describe: "Repeat the keys, and fail if the outputs for one key leave their order" },
    only: { ...texts, describe: "Try only this failure, such as sigterm or backlog+write-held+kill; may be repeated" },
    "fail-fast": { ...flag, describe: "Stop at the first harm that breaks --expect" },
    seconds: { ...count, describe: "Go on with other combinations for this long, and cut a harm down to a drill file" },
    seed: { ...count, default: 1, describe: "Chooses the combinations of --seconds" },
    jobs: { ...count, default: 7, describe: "How many drills run at once" },
    ...settingOptions,
    ...junitOption,
    ...reportOption,
    print: { ...flag, describe: "Print the drills, and run nothing" },
    out: {
      ...text,
      describe: "Write the drills into this folder, and run nothing; with --seconds, the drill that it finds",
    },
    ...jsonOption,
  },
  examples: [
    [
      `grade --exec "python3 billing.py" --reads orders --value '{"order":"{uuid}"}' --depends DATABASE_URL=postgres://app@127.0.0.1:5432/shop --outputs 'psql "$DATABASE_URL" -Atc "select order_id from invoices"'`,
      "Does it lose or double rows?",
    ],
    [
      `grade --exec "python3 billing.py" --reads orders --writes invoices --value '{"order":"{id}"}'`,
      "Is it at-least-once?",
    ],
  ],
} as const satisfies Command;

export type GradeArguments = ArgumentsOf<typeof grade>;
