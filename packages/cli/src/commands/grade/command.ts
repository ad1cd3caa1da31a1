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
    reads: { ...text, demandOption: true, describe: "The topic that the service reads" },
    writes: { ...texts, describe: "A topic that the service writes; may be repeated" },
    outputs: {
      ...texts,
      describe: "A shell command that prints what the service has stored, a line for each row; may be repeated",
    },
    calls: {
      ...texts,
      describe:
        "The variable that holds the URL of an HTTP API that the service calls. tidemark stands in for that API; may be repeated",
    },
    prints: { ...flag, describe: "The service's lines on standard output are its work, and not a log of it" },
    depends: {
      ...texts,
      describe: "NAME=ADDRESS: the service gets the variable NAME, with a proxy in front of ADDRESS; may be repeated",
    },
    reset: { ...text, describe: "A shell command to run before each drill; drills then run one at a time" },
    "dead-letter": {
      ...texts,
      describe: "A topic to which the service may send a record that it cannot handle; may be repeated",
    },
    ignore: { ...texts, describe: "A topic that the service writes and that is not to be judged; may be repeated" },
    value: {
      ...texts,
      defaultDescription: "{id}",
      describe:
        "The value of an input record. {id} or {uuid} becomes a token unique to the record, {n} its number and {now} the time; repeat it for each kind of input",
    },
    key: { ...text, describe: "Each input's key, with {id}, {uuid} or {n} in it" },
    header: { ...texts, describe: "NAME=TEMPLATE: a header of each input; may be repeated" },
    inputs: { ...text, describe: "A shell command that gets a line for each input, and prints that record as JSON" },
    expect: {
      ...text,
      default: "at-least-once",
      describe: "Fail if the guarantee is weaker than this: exactly-once, at-least-once, at-most-once or none",
    },
    ordered: { ...flag, describe: "Use each key several times, and fail if one key's outputs are out of order" },
    only: { ...texts, describe: "Try only this failure, such as sigterm or backlog+write-held+kill; may be repeated" },
    "fail-fast": { ...flag, describe: "Stop at the first harm that breaks --expect" },
    seconds: {
      ...count,
      describe:
        "Try further combinations of failures for this long, and write a short drill file for a harm that is found",
    },
    seed: { ...count, default: 1, describe: "Chooses the combinations that --seconds tries" },
    jobs: { ...count, default: 7, describe: "How many drills run at once" },
    ...settingOptions,
    ...junitOption,
    ...reportOption,
    print: { ...flag, describe: "Print the drills, and run nothing" },
    out: {
      ...text,
      describe:
        "Write the drills into this folder, and run nothing; with --seconds, write the drill that is found there",
    },
    ...jsonOption,
  },
  examples: [
    [
      `grade --exec "python3 billing.py" --reads orders --value '{"order":"{uuid}"}' --depends DATABASE_URL=postgres://app@127.0.0.1:5432/shop --outputs 'psql "$DATABASE_URL" -Atc "select order_id from invoices"'`,
      "Does the service lose or double rows in its database?",
    ],
    [
      `grade --exec "python3 billing.py" --reads orders --writes invoices --value '{"order":"{id}"}'`,
      "Does the service write its invoices at least once?",
    ],
  ],
} as const satisfies Command;

export type GradeArguments = ArgumentsOf<typeof grade>;
