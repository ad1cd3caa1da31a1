import { divergedOffsets, readLogWindow, replicaSource, type LogWindow } from "@tidemark/cluster";
import type { AuditResult, AuditedWriter } from "@tidemark/ledger";
import type { PartitionState, Settings } from "@tidemark/metadata";
import type { StoredRecord } from "@tidemark/protocol";
import { TopicLedger } from "./topic-ledger.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { PartitionReader, type ReadProgress } from "./partition-reader.ts";

const FINAL_READ_MS = 5000;
const SHOWN_OFFSETS = 12;
const SHOWN_PARTITIONS = 3;

export interface TopicVerdict extends AuditResult {
  /**
   * The replicas' logs, for the report. They show a few harmed partitions, each around its first lost, duplicated or
   * diverged record, or else the first partition.
   */
  readonly logs: readonly LogWindow[];
  /** Partitions that a consumer could not read to the end. Their records are not judged. */
  readonly unread: readonly number[];
}

/** One topic of a drill, with its writer, a consumer that follows the topic, and the ledger that judges its records. */
export class TopicUnderTest<W extends AuditedWriter = AuditedWriter> {
  readonly ledger: TopicLedger;
  partitionCount = 0;
  private readonly readers: PartitionReader[] = [];

  constructor(
    private readonly watch: DrillWatch,
    readonly name: string,
    partitionCount: number,
    readonly writer: W,
  ) {
    this.ledger = new TopicLedger(watch.cluster, name, writer);
    this.growTo(partitionCount);
  }

  /** The writer may use the new partitions from now on. */
  growTo(count: number): void {
    while (this.partitionCount < count) this.ledger.open(this.partitionCount++);
  }

  /** Call this after the topic has been deleted, and before it is created again. */
  topicDeleted(deletedAt: number): void {
    this.ledger.topicDeleted(deletedAt);
    this.readers.length = 0;
  }

  get partitions(): readonly PartitionState[] {
    return this.watch.image.topics.get(this.name)?.partitions ?? [];
  }

  /** The cluster's settings, with the topic's own on top. */
  get settings(): Settings {
    return { ...this.watch.cluster.settings, ...this.watch.image.topics.get(this.name)?.settings };
  }

  /** Lets the consumer read each partition up to its high watermark. */
  async catchUp(): Promise<(ReadProgress | undefined)[]> {
    const progress = [];
    for (const state of this.partitions) progress.push(await this.readerOf(state).catchUp(state.leader));
    return progress;
  }

  /** Reads each partition to its end, over the wire and from the files. Returns those that could not be read. */
  async readToEnd(): Promise<number[]> {
    const { watch, ledger } = this;
    let unread: number[] = [];
    ledger.unfollow();
    await watch.until(async () => {
      const leaders = [];
      for (const state of this.partitions) {
        const read = await this.readerOf(state).catchUp(state.leader);
        if (read)
          leaders.push({
            logStartOffset: read.logStartOffset,
            leo: read.highWatermark,
            partition: state.partition,
            broker: state.leader,
          });
      }
      // A write that is acknowledged after this moment may be missing from what was read, and must not count as lost.
      const answeredBy = watch.cluster.env.clock.now();
      if (ledger.read()) for (const leader of leaders) ledger.follow(leader.partition, leader, answeredBy);
      unread = this.partitions.map(({ partition }) => partition).filter((partition) => !ledger.isJudged(partition));
      return unread.some((partition) => this.partitions[partition]!.leader >= 0) ? "unread" : undefined;
    }, FINAL_READ_MS);
    return unread;
  }

  /** Holds the replicas' files against what the writer was told and what the group read. */
  async audit(): Promise<TopicVerdict> {
    const { watch, ledger } = this;
    const unread = await this.readToEnd();
    const diverged = this.partitions.map((state) =>
      divergedOffsets(state.replicas.map((id) => watch.files(id, state))),
    );
    const result = ledger.result(watch.events, { diverged: diverged.flat().length, group: ledger.groupReads });
    return { ...result, logs: this.windows(result, diverged), unread };
  }

  private readerOf(state: PartitionState): PartitionReader {
    const note = (record: StoredRecord): void => {
      const token = this.writer.tokenIn(record);
      if (token !== undefined) this.writer.noteRead(token, state.partition, record.offset);
    };
    return (this.readers[state.partition] ??= new PartitionReader(this.watch.probe, state, note));
  }

  private windows(
    { lostRuns, duplicatedRuns, resurrectedRuns }: AuditResult,
    diverged: readonly number[][],
  ): LogWindow[] {
    const harmed = [...lostRuns, ...duplicatedRuns, ...resurrectedRuns].filter(({ offset }) => offset !== null);
    const firstHarm = ({ partition }: PartitionState): number | undefined =>
      harmed.find((run) => run.partition === partition)?.offset ?? diverged[partition]![0];
    const affected = this.partitions.filter((state) => firstHarm(state) !== undefined);
    return (affected.length > 0 ? affected : this.partitions.slice(0, 1)).slice(0, SHOWN_PARTITIONS).map((state) => {
      const sources = state.replicas
        .toSorted((a, b) => a - b)
        .map((broker) => replicaSource(this.watch.cluster, broker));
      const offset = firstHarm(state);
      const from = offset === undefined ? undefined : offset - SHOWN_OFFSETS / 2;
      return readLogWindow(sources, state, { from, limit: SHOWN_OFFSETS });
    });
  }
}
