import { isInternalTopic } from "@tidemark/protocol";
import type { Destination, Output } from "../destinations/destination.ts";
import { TopicOutputs } from "../destinations/topic-outputs.ts";
import type { AppSpec } from "../language/app-spec.ts";
import { CommittedLog, type SeenRecord } from "../topics/committed-log.ts";
import type { AppContext } from "./app-context.ts";

/** One record that the app was given, with all the outputs that the app made from it. */
export interface Input extends SeenRecord {
  readonly token: string;
  readonly key: string | undefined;
  /** The record's timestamp. The app cannot have seen the record before this time. */
  readonly sentAt: number;
  /** Which of its topic's `value` templates the record was made from. */
  readonly kind: number;
  /** How often the input topic holds the record. A second copy is not the app's fault. */
  readonly copies: number;
  /** The record's outputs, by the name of the topic or other destination where they were found. */
  readonly outputs: ReadonlyMap<string, readonly Output[]>;
}

export const outputsIn = ({ outputs }: Input, destination: string): readonly Output[] => outputs.get(destination) ?? [];

type InputLog = CommittedLog<Pick<Input, "token" | "key" | "kind" | "sentAt">>;

/** Reads an app's input topic and all its destinations, and matches each output to its input by their token. */
export class AppRecords {
  /** Every topic that the app may write. */
  readonly topics = new Map<string, TopicOutputs>();
  private readonly inputLog: InputLog;
  private joined: { version: number; inputs: Input[] } | undefined;

  /**
   * `otherAppsTopics` hold the same tokens, but as other apps' work. `others` are the destinations that are not topics.
   */
  constructor(
    private readonly context: AppContext,
    private readonly spec: AppSpec,
    private readonly otherAppsTopics: readonly string[],
    private readonly others: ReadonlyMap<string, Destination>,
  ) {
    this.inputLog = this.openInput();
  }

  get destinations(): ReadonlyMap<string, Destination> {
    return new Map([...this.topics, ...this.others]);
  }

  /** Whether every topic has been read to its end, with no transaction open. */
  get isReadToEnd(): boolean {
    return this.logs.every((log) => log.isReadToEnd);
  }

  /** The app's inputs, sorted by partition and then by offset. */
  get inputs(): readonly Input[] {
    const version = [...this.destinations.values()].reduce(
      (sum, destination) => sum + destination.version,
      this.inputLog.version,
    );
    if (this.joined?.version !== version) this.joined = { version, inputs: this.join() };
    return this.joined.inputs;
  }

  async catchUp(): Promise<void> {
    const { watch, tokens } = this.context;
    for (const topic of watch.image.topics.keys()) {
      const isOwn = topic !== this.spec.reads && !isInternalTopic(topic) && !this.otherAppsTopics.includes(topic);
      if (isOwn && !this.topics.has(topic)) this.topics.set(topic, new TopicOutputs(watch, tokens, topic));
    }
    await Promise.all(this.logs.map((log) => log.catchUp()));
  }

  /**
   * The tokens that a new consumer would still find in the input topic, or undefined if it cannot be read to its end.
   * Retention or compaction may have removed the other inputs before the app could read them.
   */
  async stillStored(): Promise<Set<string> | undefined> {
    const log = this.openInput();
    await log.catchUp();
    return log.isReadToEnd ? new Set(log.entries.map(({ token }) => token)) : undefined;
  }

  private get logs(): Pick<InputLog, "isReadToEnd" | "catchUp">[] {
    return [...[...this.topics.values()].map(({ log }) => log), this.inputLog];
  }

  private join(): Input[] {
    const inputs = new Map<string, Omit<Input, "outputs"> & { copies: number; outputs: Map<string, Output[]> }>();
    for (const entry of this.inputLog.entries) {
      if (inputs.has(entry.token)) inputs.get(entry.token)!.copies++;
      else inputs.set(entry.token, { ...entry, copies: 1, outputs: new Map() });
    }
    for (const [name, destination] of this.destinations) {
      for (const output of destination.outputs) {
        const { outputs } = inputs.get(output.token) ?? {};
        if (!outputs?.get(name)?.push(output)) outputs?.set(name, [output]);
      }
    }
    return [...inputs.values()];
  }

  private openInput(): InputLog {
    const { context, spec } = this;
    return new CommittedLog(context.watch, spec.reads, (record) => {
      const key = spec.ordered ? record.key?.toString("latin1") : undefined;
      return context.tokens
        .inRecord(record)
        .map((token) => ({ token, key, kind: context.kindOf(token), sentAt: record.timestamp }));
    });
  }
}
