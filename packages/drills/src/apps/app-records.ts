import { isInternalTopic, type StoredRecord } from "@tidemark/protocol";
import { PRINTED_LINES, type AppSpec } from "../language/app-spec.ts";
import type { Tokens } from "../load/tokens.ts";
import { CommittedLog, type Seen } from "../runner/committed-log.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";

/** A record or a line that holds an input's token. */
export interface Output {
  readonly seenAt: number;
  /** Outputs have an order only within one stream: a partition, or one process's standard output. */
  readonly stream: number;
  readonly position: number;
}

/** One record that the app was given, with all that it made of it. */
export interface Input extends Seen {
  readonly token: string;
  readonly key: string | undefined;
  /** More than one if the topic holds it several times, which is not the app's doing. */
  readonly copies: number;
  /** By where they went: any topic, or the printed lines. */
  readonly outputs: ReadonlyMap<string, readonly Output[]>;
}

export const outputsIn = ({ outputs }: Input, place: string): readonly Output[] => outputs.get(place) ?? [];

type TokenLog = CommittedLog<{ token: string; key: string | undefined }>;

/** What went into an app, and what came out in any topic. */
export class AppRecords {
  /** By place, the records or lines without a token. */
  readonly strays = new Map<string, number>();
  /** Every topic that the app may write. */
  readonly topics = new Map<string, TokenLog>();
  private readonly inputLog: TokenLog;
  private readonly printed: (Output & { token: string })[] = [];
  private joined: { version: number; inputs: Input[] } | undefined;

  /** `foreign` are the topics of other apps, where the same tokens are not this app's work. */
  constructor(
    private readonly watch: DrillWatch,
    private readonly spec: AppSpec,
    private readonly tokens: Tokens,
    private readonly foreign: readonly string[],
  ) {
    this.inputLog = this.logOf(spec.reads);
  }

  /** Whether every topic has been read to its end, with no transaction open. */
  get isWhole(): boolean {
    return this.logs.every((log) => log.isWhole);
  }

  get hasPrinted(): boolean {
    return this.printed.length > 0;
  }

  /** By partition, and then by offset. */
  get inputs(): readonly Input[] {
    const version = this.logs.reduce((sum, log) => sum + log.version, this.printed.length);
    if (this.joined?.version !== version) this.joined = { version, inputs: this.join() };
    return this.joined.inputs;
  }

  print(lines: readonly string[], stream: number): void {
    const seenAt = this.watch.cluster.env.clock.now();
    // One search passes over a flood of other lines.
    const tokens = this.tokens.in(lines.join("\n")).length > 0 ? lines.flatMap((line) => this.tokens.in(line)) : [];
    for (const token of tokens) this.printed.push({ token, seenAt, stream, position: this.printed.length });
    if (tokens.length === 0) this.countStrays(PRINTED_LINES, lines.filter(Boolean).length);
  }

  async catchUp(): Promise<void> {
    for (const topic of this.watch.image.topics.keys()) {
      const isOwn = topic !== this.spec.reads && !isInternalTopic(topic) && !this.foreign.includes(topic);
      if (isOwn && !this.topics.has(topic)) this.topics.set(topic, this.logOf(topic));
    }
    await Promise.all(this.logs.map((log) => log.catchUp()));
  }

  /** The inputs that a new consumer would still find. Retention or compaction may have taken the others from the app. */
  async stillStored(): Promise<Set<string> | undefined> {
    const log = this.logOf(this.spec.reads);
    await log.catchUp();
    return log.isWhole ? new Set(log.entries.map(({ token }) => token)) : undefined;
  }

  private get logs(): TokenLog[] {
    return [...this.topics.values(), this.inputLog];
  }

  private join(): Input[] {
    const inputs = new Map<string, Omit<Input, "outputs"> & { copies: number; outputs: Map<string, Output[]> }>();
    for (const entry of this.inputLog.entries) {
      if (inputs.has(entry.token)) inputs.get(entry.token)!.copies++;
      else inputs.set(entry.token, { ...entry, copies: 1, outputs: new Map() });
    }
    const add = (place: string, token: string, output: Output): void => {
      const { outputs } = inputs.get(token) ?? {};
      if (!outputs?.get(place)?.push(output)) outputs?.set(place, [output]);
    };
    for (const [topic, { entries }] of this.topics) {
      for (const { token, seenAt, partition, offset } of entries) {
        add(topic, token, { seenAt, stream: partition, position: offset });
      }
    }
    for (const line of this.printed) add(PRINTED_LINES, line.token, line);
    return [...inputs.values()];
  }

  private logOf(topic: string): TokenLog {
    return new CommittedLog(this.watch, topic, (record: StoredRecord) => {
      const tokens = this.tokens.inRecord(record);
      if (tokens.length === 0) this.countStrays(topic, 1);
      const key = this.spec.ordered ? record.key?.toString("latin1") : undefined;
      return tokens.map((token) => ({ token, key }));
    });
  }

  private countStrays(place: string, count: number): void {
    this.strays.set(place, (this.strays.get(place) ?? 0) + count);
  }
}
