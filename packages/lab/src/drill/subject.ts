import { effectiveMinIsr, resolveConfig, topicConfigs } from "@tidemark/protocol";
import type { PartitionState, Settings, StoredRecord } from "@tidemark/protocol";
import { Audit, type Visible } from "../ledger/audit.ts";
import { writeStatement, type Statement } from "../ledger/statement.ts";
import type { Writer } from "../ledger/writer.ts";
import { divergedOffsets } from "../replica-files/divergence.ts";
import { readLogWindow, type LogWindow } from "../replica-files/log-window.ts";
import type { ClusterWatch } from "./cluster-watch.ts";
import { PartitionReader, type Observer } from "./observer.ts";

const FINAL_READ_MS = 5000;
const SHOWN_OFFSETS = 12;
const SHOWN_PARTITIONS = 3;

export interface Verdict extends Statement {
  /** The partitions where the most happened, each around its first lost, doubled or diverged record. */
  readonly logs: readonly LogWindow[];
  /** Partitions that the final read could not reach. Their records are not judged. */
  readonly unread: readonly number[];
}

/** A topic under test: its writer, a consumer that follows it, and the audit that holds one against the other. */
export class Subject<W extends Writer = Writer> {
  private readonly readers: PartitionReader[] = [];

  constructor(
    private readonly watch: ClusterWatch,
    private readonly observer: Observer,
    readonly topic: string,
    readonly writer: W,
  ) {}

  get partitions(): readonly PartitionState[] {
    return this.watch.image.topics.get(this.topic)?.partitions ?? [];
  }

  /** The cluster's settings under the topic's own. */
  get settings(): Settings {
    return { ...this.watch.cluster.settings, ...this.watch.image.topics.get(this.topic)?.settings };
  }

  get lagTimeMs(): number {
    return resolveConfig(topicConfigs, this.settings)["replica.lag.time.max.ms"];
  }

  minIsr({ replicas }: PartitionState): number {
    const configured = resolveConfig(topicConfigs, this.settings)["min.insync.replicas"];
    return effectiveMinIsr(configured, replicas.length, this.watch.image.elrEnabled);
  }

  /** Lets the consumer read all that the leaders show. */
  async catchUp(): Promise<void> {
    for (const state of this.partitions) {
      const note = ({ value, offset }: StoredRecord): void => this.writer.noteRead(value, state.partition, offset);
      await (this.readers[state.partition] ??= new PartitionReader(this.observer, state, note)).catchUp(state.leader);
    }
  }

  /** Reads the whole topic over the wire, compares the replicas' files, and holds both against the ledger. */
  async audit(onRecord?: (id: number, partition: number, offset: number) => void): Promise<Verdict> {
    const { watch, writer, topic } = this;
    await watch.refresh();
    const audit = new Audit(writer.ledger, watch.cluster.env.clock.now());
    const identify = writer.identifier();
    const visible: (Visible | undefined)[] = [];
    const diverged: number[][] = [];
    for (const state of this.partitions) {
      visible[state.partition] = await this.readAll(state, ({ value, offset, leaderEpoch }) => {
        const id = identify(value);
        if (id === undefined) return;
        audit.found(id, state.partition, offset, leaderEpoch);
        onRecord?.(id, state.partition, offset);
      });
      diverged[state.partition] = divergedOffsets(state.replicas.map((broker) => watch.files(broker, state)));
    }
    const statement = writeStatement(writer, audit.finish(visible), {
      topic,
      partitions: this.partitions.length,
      elrEnabled: watch.image.elrEnabled,
      events: watch.events.toSorted((a, b) => a.time - b.time),
      diverged: diverged.reduce((sum, offsets) => sum + offsets.length, 0),
    });
    const unread = [...visible.keys()].filter((partition) => visible[partition] === undefined);
    return { ...statement, logs: this.windows(statement, diverged), unread };
  }

  private async readAll(state: PartitionState, onRecord: (record: StoredRecord) => void): Promise<Visible | undefined> {
    const reader = new PartitionReader(this.observer, state, onRecord);
    let visible: Visible | undefined;
    await this.watch.until(async () => {
      const { leader } = this.partitions[state.partition]!;
      const read = await reader.catchUp(leader);
      visible = read && { ...read, leo: this.watch.files(leader, state).leo() };
      return visible || leader < 0 ? undefined : "no answer";
    }, FINAL_READ_MS);
    return visible;
  }

  private windows({ lostRuns, duplicatedRuns }: Statement, diverged: readonly number[][]): LogWindow[] {
    const firstTrouble = ({ partition }: PartitionState): number | undefined =>
      [...lostRuns, ...duplicatedRuns].find((run) => run.partition === partition)?.offset ?? diverged[partition]![0];
    const troubled = this.partitions.filter((state) => firstTrouble(state) !== undefined);
    return (troubled.length > 0 ? troubled : this.partitions.slice(0, 1)).slice(0, SHOWN_PARTITIONS).map((state) => {
      const sources = state.replicas.toSorted((a, b) => a - b).map((broker) => this.watch.source(broker));
      const offset = firstTrouble(state);
      const from = offset === undefined ? undefined : offset - SHOWN_OFFSETS / 2;
      return readLogWindow(sources, state, { from, limit: SHOWN_OFFSETS });
    });
  }
}
