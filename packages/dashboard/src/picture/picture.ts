import { epochAt, partingOffset } from "../live/epochs.ts";
import { highWatermarkOf, leaderOf, type PartitionMoment, type ReplicaMoment } from "../live/moment.ts";
import type { Picture, RecordCell, ReplicaRow, Span } from "../model.ts";
import { chooseColumns } from "./columns.ts";
import { transactionPart } from "./read-records.ts";
import type { Content, RecordStore } from "./record-store.ts";

export interface Viewpoint {
  /** Elections and truncations since this time stay in sight while the log grows. */
  readonly since: number;
  /** The files have moved on since a past moment, so its records are looked up by epoch and offset. */
  readonly isPast: boolean;
  /** Draw the offsets around this one, and not those where something is happening. */
  readonly around?: number;
  /** One more offset to keep out of the folds. */
  readonly landmark?: number;
}

type Known = Partial<Content> & { epoch: number };
type Held = Map<number, Known>;

function landmarks(partition: PartitionMoment, end: number, { since, around, landmark }: Viewpoint): number[] {
  if (around !== undefined) return [Math.min(around, end)];
  const { replicas } = partition;
  const leader = leaderOf(partition);
  const epochStart = leader?.epochs.at(-1)?.startOffset;
  const removals = replicas.flatMap(({ removed }) => removed).filter((run) => run.time >= since);
  return [
    ...replicas.map(({ leo }) => leo).sort((a, b) => b - a),
    highWatermarkOf(partition),
    leader?.claim?.lastStableOffset ?? highWatermarkOf(partition),
    ...(leader ? replicas.map((replica) => partingOffset(replica, leader)) : []),
    ...removals.map(({ from }) => from),
    ...(landmark === undefined ? [] : [landmark]),
    ...(epochStart && partition.electedAt >= since ? [epochStart] : []),
  ];
}

/** Joins neighbouring offsets, so that each run costs one read. */
function runsOf(offsets: readonly number[]): Span[] {
  const runs: { from: number; to: number }[] = [];
  for (const offset of offsets) {
    if (runs.at(-1)?.to === offset) runs.at(-1)!.to++;
    else runs.push({ from: offset, to: offset + 1 });
  }
  return runs;
}

function readRecords(store: RecordStore, partition: PartitionMoment, offsets: number[], isPast: boolean): Held[] {
  const files = partition.replicas.map(({ broker }) => store.read(partition, broker, runsOf(offsets)));
  const isCompacted = partition.config["cleanup.policy"].includes("compact");
  return partition.replicas.map(({ logStartOffset, leo, epochs }, index) => {
    const held: Held = new Map();
    for (const offset of offsets.filter((one) => one >= logStartOffset && one < leo)) {
      const [onDisk, recalled] = [files[index]!.get(offset), store.recall(partition, epochs, offset)];
      const content = isPast ? (recalled ?? onDisk) : (onDisk ?? recalled);
      // Compaction leaves gaps. Elsewhere a missing record has been cut off since the sample, and is drawn as it was.
      const isGap = isCompacted && onDisk === undefined && (!isPast || !(recalled && "value" in recalled));
      if (content && !isGap) held.set(offset, content);
    }
    return held;
  });
}

function roleOf({ state }: PartitionMoment, { broker, claim, state: process }: ReplicaMoment): ReplicaRow["role"] {
  if (broker === state.leader) return "leader";
  return process !== "down" && claim?.role === "leader" ? "stale-leader" : "follower";
}

function cellOf(
  offset: number,
  { marker, decidedBy, ...content }: Known,
  state: RecordCell["state"],
  leo: number,
): RecordCell {
  const part = transactionPart({ marker, decidedBy }, leo);
  return { offset, ...content, state, ...(part && { marks: [part] }) };
}

/** Draws one partition. The cost depends on the number of columns, and not on the length of the log. */
export function drawPicture(store: RecordStore, partition: PartitionMoment, viewpoint: Viewpoint): Picture {
  const { state, config, replicas, elrEnabled, committed } = partition;
  const leader = leaderOf(partition);
  const highWatermark = highWatermarkOf(partition);
  const end = Math.max(0, ...replicas.flatMap(({ leo, removed }) => [leo, ...removed.map(({ to }) => to)]));
  const start = Math.min(end, ...replicas.map(({ logStartOffset }) => logStartOffset));
  const columns = chooseColumns({ from: start, to: end }, landmarks(partition, end, viewpoint));
  const offsets = columns.filter(({ from, to }) => to - from === 1).map(({ from }) => from);
  const held = readRecords(store, partition, offsets, viewpoint.isPast);
  const leaders = leader && held[replicas.indexOf(leader)]!;

  const stateOf = (replica: ReplicaMoment, offset: number, epoch: number): RecordCell["state"] => {
    if (leader && replica !== leader) {
      // Past the leader's end, a record of its own epoch is only newer than our look at the leader.
      const isForeign =
        offset >= leader.leo ? epoch < state.leaderEpoch : (leaders!.get(offset)?.epoch ?? epoch) !== epoch;
      if (isForeign) return "diverged";
    }
    if (offset >= committed.leo) return "uncommitted";
    return leader || (epochAt(committed.epochs, offset) ?? epoch) === epoch ? "committed" : "diverged";
  };

  const rows = replicas.map((replica, index): ReplicaRow => {
    const { broker, claim, leo } = replica;
    const serving = leader?.state === "up" && partition.isHeldUp ? leader : undefined;
    const progress = serving?.claim!.followers.find(({ id }) => id === broker);
    const isAwaited = progress !== undefined && serving!.claim!.isr.includes(broker) && highWatermark < serving!.leo;
    return {
      broker,
      state: replica.state,
      role: roleOf(partition, replica),
      set: state.isr.includes(broker) ? "isr" : state.elr.includes(broker) ? "elr" : "osr",
      leaderEpoch: claim?.leaderEpoch ?? null,
      logStartOffset: replica.logStartOffset,
      leo,
      highWatermark: claim ? Math.min(claim.highWatermark, leo) : null,
      msLeftInIsr: progress?.msLeftInIsr ?? null,
      holdsBackHighWatermark: isAwaited && (progress.leo ?? 0) <= highWatermark,
      ...(claim?.lastStableOffset !== undefined &&
        claim.lastStableOffset < Math.min(claim.highWatermark, leo) && { lastStableOffset: claim.lastStableOffset }),
      records: [...held[index]!].map(([offset, content]) =>
        cellOf(offset, content, stateOf(replica, offset, content.epoch), leo),
      ),
      removals: replica.removed.map(({ cause, from, to, epochs }) => ({
        cause,
        from,
        to,
        records: offsets.flatMap((offset) => {
          const content = offset >= from && offset < to ? store.recall(partition, epochs, offset) : undefined;
          return content ? [cellOf(offset, content, "truncated", Infinity)] : [];
        }),
      })),
    };
  });

  return {
    topic: state.topic,
    partition: state.partition,
    leader: state.leader < 0 ? null : state.leader,
    leaderEpoch: state.leaderEpoch,
    isr: state.isr,
    elr: state.elr,
    elrEnabled,
    minIsr: partition.minIsr,
    unclean: config["unclean.leader.election.enable"],
    truncationPolicy: config["replica.truncation.policy"],
    lagLimitMs: config["replica.lag.time.max.ms"],
    highWatermark,
    columns,
    rows,
  };
}
