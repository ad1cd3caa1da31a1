// A topic's `inputs` command makes its records, in any format. It gets a line for each, and prints a line of JSON.
import * as z from "zod";
import { partitionForKey } from "@tidemark/client";
import { counted } from "@tidemark/wording";
import { describeFailure, type Commands } from "../apps/commands.ts";
import { unknownWord } from "../language/schema-parts.ts";
import { NUMBER_HEADER, type Header, type RecordFormat, type TemplateOptions } from "./record-format.ts";

/** The command is run once for this many records. Its input is then closed, so the command may buffer its output. */
const PAGE = 500;
const MAX_PAGE_CHARS = 64 << 20;

const base64 = z.string().regex(/^[\w+/\s-]*={0,2}\s*$/, "it is not Base64");
const fields = {
  value: z.string().optional(),
  valueBase64: base64.optional(),
  key: z.string().nullish(),
  keyBase64: base64.nullish(),
  headers: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).nullish(),
};
const lineSchema = z.strictObject(fields);

const EXPECTED_OUTPUT =
  "For each line of its input it must print one line of JSON, with value or valueBase64, and optionally key or keyBase64, and headers";

interface CommandRecord {
  readonly key: string | Buffer | undefined;
  readonly value: string | Buffer;
  readonly headers: Header[];
}

class BadLine extends Error {}

function parseLine(line: string): z.infer<typeof lineSchema> {
  let data: unknown;
  try {
    data = JSON.parse(line);
  } catch {
    throw new BadLine("is not JSON");
  }
  const { data: given, error } = lineSchema.safeParse(data);
  const issue = error?.issues[0];
  if (issue?.code === "unrecognized_keys") {
    throw new BadLine(`has another key (${unknownWord("key", issue.keys[0]!, Object.keys(fields))})`);
  }
  if (issue) throw new BadLine(`has a wrong ${String(issue.path[0] ?? "shape")} (${issue.message})`);
  if ((given!.value === undefined) === (given!.valueBase64 === undefined)) {
    throw new BadLine("must have either value or valueBase64");
  }
  return given!;
}

/**
 * The records that an `inputs` command makes. `template` gives the lines that the command reads, and any key or header
 * that the command leaves out.
 */
export class CommandRecords implements RecordFormat {
  /** Why the command can make no more records, once it has failed. */
  problem: string | undefined;
  private readonly made: CommandRecord[] = [];
  /** How many records have been reserved by `reserve` and `tryReserve`. */
  private promised = 0;
  private making: Promise<void> | undefined;

  constructor(
    private readonly template: RecordFormat,
    private readonly run: string,
    private readonly commands: Commands,
    private readonly options: TemplateOptions,
  ) {}

  key(id: number): CommandRecord["key"] {
    return this.made[id]?.key;
  }

  value(id: number): CommandRecord["value"] {
    return this.made[id]?.value ?? "";
  }

  headers(id: number): Header[] | undefined {
    return this.made[id]?.headers;
  }

  label(id: number): string {
    return this.template.label(id);
  }

  idIn: RecordFormat["idIn"] = (record) => this.template.idIn(record);

  /** Resolves once `count` more records are ready, with at least one to spare, or once there is a `problem`. */
  async reserve(count: number): Promise<void> {
    this.promised += count;
    while (this.made.length <= this.promised && !this.problem) await this.makePage();
  }

  /**
   * Reserves one record if one is ready, and returns whether it did. It starts the next page before this one runs out.
   */
  tryReserve(): boolean {
    if (this.made.length - this.promised < PAGE / 4 && !this.problem) void this.makePage();
    return this.promised < this.made.length && ++this.promised > 0;
  }

  private makePage(): Promise<void> {
    return (this.making ??= this.runCommand().then((problem) => {
      this.problem = problem && `The inputs command ${problem}.`;
      this.making = undefined;
    }));
  }

  /** Runs the command for one page. Resolves with what the command did wrong, if anything. */
  private async runCommand(): Promise<string | undefined> {
    const first = this.made.length;
    const input = Array.from({ length: PAGE }, (_, at) => `${this.template.value(first + at).toString()}\n`).join("");
    let printed = "";
    const onStdout = (text: string): string | undefined =>
      (printed += text).length > MAX_PAGE_CHARS ? `printed more than ${MAX_PAGE_CHARS >> 20} MiB` : undefined;
    const result = await this.commands.run({ run: this.run, env: {}, input, onStdout });
    if (result.failure) return describeFailure(result);
    const [lines, page] = [printed.trim().split(/\s*\n\s*/, 2 * PAGE), [] as CommandRecord[]];
    const last = (failure: string): string => describeFailure({ ...result, failure });
    for (const line of lines.filter(Boolean).slice(0, PAGE)) {
      try {
        page.push(this.recordOf(parseLine(line), first + page.length));
      } catch (error) {
        if (!(error instanceof BadLine)) throw error;
        return `printed a line that ${error.message}: ${this.commands.quote(line)}. ${EXPECTED_OUTPUT}`;
      }
    }
    if (page.length < PAGE || lines.length > PAGE) {
      return last(`got ${PAGE} lines, and printed ${lines.length > PAGE ? "more" : page.length}. ${EXPECTED_OUTPUT}`);
    }
    const flaw = first === 0 ? this.flawOf(page) : undefined;
    if (flaw) return last(flaw);
    this.made.push(...page);
    return undefined;
  }

  private recordOf(given: z.infer<typeof lineSchema>, id: number): CommandRecord {
    const decoded = (text: string | null | undefined): Buffer | undefined =>
      typeof text === "string" ? Buffer.from(text, "base64") : undefined;
    const own = Object.entries(given.headers ?? {}).map(([key, value]) => ({ key, value: String(value) }));
    const headers = [...this.template.headers(id)!.filter(({ key }) => !own.some((one) => one.key === key)), ...own];
    const [key, value] = [
      given.key ?? decoded(given.keyBase64) ?? this.template.key(id),
      given.value ?? decoded(given.valueBase64)!,
    ];
    const [found, label] = [this.options.tokens.inRecord({ key, value, headers }), this.label(id)];
    if (found.some((token) => token !== label)) throw new BadLine("holds the id of another line");
    // The command may have compressed or encrypted the token. A header then carries it, so the drill knows its record.
    return { key, value, headers: found.length > 0 ? headers : [...headers, { key: NUMBER_HEADER, value: label }] };
  }

  /** Checks that the first page's records differ, and that their keys suit the drill. */
  private flawOf(page: readonly CommandRecord[]): string | undefined {
    const { partitions, repeatsKeys } = this.options;
    const contents = page.map(({ key, value, headers }) => [
      key,
      value,
      headers.filter((one) => one.key !== NUMBER_HEADER),
    ]);
    if (new Set(contents.map((content) => JSON.stringify(content))).size < page.length) {
      return "printed the same record for different lines. Each record must hold the id in its line";
    }
    const keys = page.flatMap(({ key }) => (key === undefined ? [] : [key]));
    const reached = new Set(keys.map((key) => partitionForKey(key, partitions))).size;
    if (keys.length === page.length && reached < Math.min(partitions, 3)) {
      return `gives keys that reach only ${counted(reached, "partition")} of ${partitions}. Give it more keys, or none`;
    }
    const isRepeating = new Set(keys.slice(0, 60).map((key) => key.toString("latin1"))).size <= 20;
    return repeatsKeys && !isRepeating
      ? "gives too many keys for their order to be judged. Give at most 20, or none"
      : undefined;
  }
}
