import { unlessUnreadable } from "@tidemark/cluster";
import { BatchAttribute, decodeRecords, type StoredRecord } from "@tidemark/protocol";
import type { AppSpec } from "../language/schema.ts";
import type { Tokens } from "../load/tokens.ts";
import { CommittedLog, type Seen } from "../runner/committed-log.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";

export interface Output {
  readonly token: string;
  readonly seenAt: number;
  /** Outputs have an order only within one partition, or one process's standard output. */
  readonly stream: unknown;
}

/** One record that the app was given, with all that it made of it. */
export interface Input extends Seen {
  readonly token: string;
  /** More than one if the topic holds it several times, which is not the app's doing. */
  readonly copies: number;
  readonly outputs: readonly Output[];
}

/** An output that a leader has appended, whether or not a consumer ever sees it. */
export interface Appended {
  readonly broker: number;
  readonly isTransactional: boolean;
}

/** What went into an app, and what came out. */
export class AppRecords {
  /** Records or lines without a token. */
  strayOutputs = 0;
  readonly appended = new Map<string, Appended>();
  private readonly inputLog: CommittedLog<{ token: string }>;
  private readonly outputLog: CommittedLog<{ token: string }> | undefined;
  private readonly printed: Output[] = [];
  /** By broker and partition. */
  private readonly scannedTo = new Map<string, number>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly spec: AppSpec,
    private readonly tokens: Tokens,
  ) {
    this.inputLog = this.logOf(spec.reads);
    this.outputLog = spec.writes === undefined ? undefined : this.logOf(spec.writes, () => this.strayOutputs++);
  }

  /** Whether both topics have been read to their ends, with no transaction open. */
  get isWhole(): boolean {
    return this.inputLog.isWhole && (this.outputLog?.isWhole ?? true);
  }

  /** Inputs are by partition, and then by offset. */
  snapshot(): { inputs: Input[]; outputs: readonly Output[] } {
    const outputs = this.outputLog?.entries.map((entry) => ({ ...entry, stream: entry.partition })) ?? this.printed;
    const inputs = new Map<string, Input & { copies: number; outputs: Output[] }>();
    for (const entry of this.inputLog.entries) {
      if (inputs.has(entry.token)) inputs.get(entry.token)!.copies++;
      else inputs.set(entry.token, { ...entry, copies: 1, outputs: [] });
    }
    for (const output of outputs) inputs.get(output.token)?.outputs.push(output);
    return { inputs: [...inputs.values()], outputs };
  }

  print(lines: readonly string[], stream: unknown): void {
    if (this.outputLog) return;
    const seenAt = this.watch.cluster.env.clock.now();
    // One search passes over a flood of other lines.
    const tokens = this.tokens.in(lines.join("\n")).length > 0 ? lines.flatMap((line) => this.tokens.in(line)) : [];
    for (const token of tokens) this.printed.push({ token, seenAt, stream });
    if (tokens.length === 0) this.strayOutputs += lines.filter(Boolean).length;
  }

  async catchUp(): Promise<void> {
    await this.outputLog?.catchUp();
    await this.inputLog.catchUp();
    unlessUnreadable(() => this.scanLeaders());
  }

  /** The inputs that a new consumer would still find. Retention or compaction may have taken the others from the app. */
  async stillStored(): Promise<Set<string> | undefined> {
    const log = this.logOf(this.spec.reads);
    await log.catchUp();
    return log.isWhole ? new Set(log.entries.map(({ token }) => token)) : undefined;
  }

  private logOf(topic: string, onStray?: () => void): CommittedLog<{ token: string }> {
    return new CommittedLog(this.watch, topic, (record: StoredRecord) => {
      const tokens = this.tokens.inRecord(record);
      if (tokens.length === 0) onStray?.();
      return tokens.map((token) => ({ token }));
    });
  }

  private scanLeaders(): void {
    for (const state of this.watch.image.topics.get(this.spec.writes ?? "")?.partitions ?? []) {
      const [broker, key] = [state.leader, `${state.leader}/${state.partition}`];
      if (broker < 0) continue;
      for (const { header, bytes } of this.watch.files(broker, state).batches(this.scannedTo.get(key) ?? 0)) {
        const isTransactional = (header.attributes & BatchAttribute.transactional) !== 0;
        for (const record of decodeRecords(bytes, header)) {
          for (const token of this.tokens.inRecord(record)) this.appended.set(token, { broker, isTransactional });
        }
        this.scannedTo.set(key, header.lastOffset + 1);
      }
    }
  }
}
