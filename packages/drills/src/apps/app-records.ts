import { isInternalTopic } from "@tidemark/protocol";
import type { Destination, Output } from "../destinations/destination.ts";
import { TopicOutputs } from "../destinations/topic-outputs.ts";
import type { AppSpec } from "../language/app-spec.ts";
import { CommittedLog, type SeenRecord } from "../topics/committed-log.ts";
import type { AppContext } from "./app-context.ts";

/** One record that the app was given, with all that it made of it. */
export interface Input extends SeenRecord {
  readonly token: string;
  readonly key: string | undefined;
  /** Its timestamp, which comes before the app can have seen it. */
  readonly sentAt: number;
  /** Which of its topic's values it has. */
  readonly kind: number;
  /** More than one if the topic holds it several times, which is not the app's doing. */
  readonly copies: number;
  /** By where they went: any topic, or any other destination of the app. */
  readonly outputs: ReadonlyMap<string, readonly Output[]>;
}

export const outputsIn = ({ outputs }: Input, destination: string): readonly Output[] => outputs.get(destination) ?? [];

type InputLog = CommittedLog<Pick<Input, "token" | "key" | "kind" | "sentAt">>;

/** What went into an app, and what came out anywhere. */
export class AppRecords {
  /** Every topic that the app may write. */
  readonly topics = new Map<string, TopicOutputs>();
  private readonly inputLog: InputLog;
  private joined: { version: number; inputs: Input[] } | undefined;

  /** `foreign` are the topics of other apps, where the same tokens are not this app's work. `others` are no topics. */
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

  /** By partition, and then by offset. */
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

  /** The inputs that a new consumer would still find. Retention or compaction may have taken the others from the app. */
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
