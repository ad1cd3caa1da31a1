import { divergedOffsets, readLogWindow, replicaSource, type LogWindow } from "@tidemark/cluster";
import type { GroupReads, AuditResult, AuditedWriter } from "@tidemark/ledger";
import type { PartitionState, Settings } from "@tidemark/metadata";
import type { StoredRecord } from "@tidemark/protocol";
import { TopicLedger } from "./topic-ledger.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { PartitionReader, type Reading } from "./partition-reader.ts";

const FINAL_READ_MS = 5000;
const SHOWN_OFFSETS = 12;
const SHOWN_PARTITIONS = 3;

export interface Verdict extends AuditResult {
  /** The partitions where the most happened, each around its first lost, doubled or diverged record. */
  readonly logs: readonly LogWindow[];
  /** Partitions that a consumer could not read to the end. Their records are not judged. */
  readonly unread: readonly number[];
}

/** A drill's topic: its writer, a consumer that follows it, and the ledger that holds one against the other. */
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

  /** Call this between the topic's deletion and its being made again. */
  beginAgain(deletedAt: number): void {
    this.ledger.beginAgain(deletedAt);
    this.readers.length = 0;
  }

  get partitions(): readonly PartitionState[] {
    return this.watch.image.topics.get(this.name)?.partitions ?? [];
  }

  /** The cluster's settings under the topic's own. */
  get settings(): Settings {
    return { ...this.watch.cluster.settings, ...this.watch.image.topics.get(this.name)?.settings };
  }

  /** Lets the consumer read all that the leaders show. */
  async catchUp(): Promise<(Reading | undefined)[]> {
    const readings = [];
    for (const state of this.partitions) readings.push(await this.readerOf(state).catchUp(state.leader));
    return readings;
  }

  /** Reads the topic to its end over the wire, and holds the replicas' files against what the writer was told. */
  async audit(group?: GroupReads): Promise<Verdict> {
    const { watch, ledger } = this;
    let unread: number[] = [];
    ledger.unfollow();
    await watch.until(async () => {
      const leaders = [];
      for (const state of this.partitions) {
        const read = await this.readerOf(state).catchUp(state.leader);
        if (read) leaders.push({ ...read, partition: state.partition, broker: state.leader });
      }
      // A write that is answered after this look may be missing from it, and is not lost for that.
      const answeredBy = watch.cluster.env.clock.now();
      if (ledger.read()) for (const leader of leaders) ledger.follow(leader.partition, leader, answeredBy);
      unread = this.partitions.map(({ partition }) => partition).filter((partition) => !ledger.isJudged(partition));
      return unread.some((partition) => this.partitions[partition]!.leader >= 0) ? "unread" : undefined;
    }, FINAL_READ_MS);
    const diverged = this.partitions.map((state) =>
      divergedOffsets(state.replicas.map((id) => watch.files(id, state))),
    );
    const result = ledger.result(watch.events, { diverged: diverged.flat().length, group });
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
    const troubles = [...lostRuns, ...duplicatedRuns, ...resurrectedRuns].filter(({ offset }) => offset !== null);
    const firstTrouble = ({ partition }: PartitionState): number | undefined =>
      troubles.find((run) => run.partition === partition)?.offset ?? diverged[partition]![0];
    const troubled = this.partitions.filter((state) => firstTrouble(state) !== undefined);
    return (troubled.length > 0 ? troubled : this.partitions.slice(0, 1)).slice(0, SHOWN_PARTITIONS).map((state) => {
      const sources = state.replicas
        .toSorted((a, b) => a - b)
        .map((broker) => replicaSource(this.watch.cluster, broker));
      const offset = firstTrouble(state);
      const from = offset === undefined ? undefined : offset - SHOWN_OFFSETS / 2;
      return readLogWindow(sources, state, { from, limit: SHOWN_OFFSETS });
    });
  }
}
