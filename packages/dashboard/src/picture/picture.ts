// Turns one partition of a sampled moment into the `Picture` that the page draws: reads the records of the offsets in
// sight, and decides whether each is committed, uncommitted, diverged or truncated.
import type { OffsetRange, Picture, RecordCell, ReplicaRow } from "../model.ts";
import { epochAt, hasRecord, partingOffset, withPast } from "../sampling/epochs.ts";
import { highWatermarkOf, isCompacted, leaderOf, ownHighWatermark, serves } from "../sampling/moment.ts";
import type { PartitionMoment, ReplicaMoment } from "../sampling/moment.ts";
import { awaitedIn, roleOf, situationOf } from "../sampling/situation.ts";
import { chooseColumns } from "./columns.ts";
import { transactionPart } from "./read-records.ts";
import type { Recalled, RecordStore } from "./record-store.ts";

/** Which part of a log to draw, and whether the moment is the present one. */
export interface Viewpoint {
  /** Elections and truncations since this time stay in sight while the log grows. */
  readonly since: number;
  /** The files have changed since a past moment, so its records have to be looked up by epoch and offset. */
  readonly isPast: boolean;
  /** Draw the offsets around this one, and not those where something is happening. */
  readonly around?: number;
  /** One more offset that must get a column of its own. */
  readonly landmark?: number;
}

type RecordsByOffset = Map<number, Recalled>;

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
function runsOf(offsets: readonly number[]): OffsetRange[] {
  const runs: { from: number; to: number }[] = [];
  for (const offset of offsets) {
    if (runs.at(-1)?.to === offset) runs.at(-1)!.to++;
    else runs.push({ from: offset, to: offset + 1 });
  }
  return runs;
}

/** What a replica held at these offsets when it was sampled. Its files may have changed since. */
function heldBy(
  store: RecordStore,
  partition: PartitionMoment,
  replica: ReplicaMoment,
  offsets: number[],
  isPast: boolean,
): RecordsByOffset {
  const { broker, logStartOffset, leo, epochs } = replica;
  const own = offsets.filter((one) => one >= logStartOffset && one < leo);
  const lacksLast = isPast && own.length > 0 && own.at(-1) !== leo - 1;
  const files = store.read(partition, broker, runsOf(lacksLast ? [...own, leo - 1] : own));
  // A log that still has what was then its last record has all the earlier ones too, and so the same markers.
  const isIntact = !isPast || files.get(leo - 1)?.epoch === epochAt(epochs, leo - 1);
  const held: RecordsByOffset = new Map();
  const seen = isCompacted(partition) ? store.seenIn(replica) : undefined;
  if (!isPast) for (const offset of own) seen?.set(offset, files.has(offset));
  for (const offset of own) {
    const [onDisk, recalled] = [files.get(offset), store.recall(partition, replica, offset)];
    // The old truncation policies can leave a wrong record before a right one, so each record's epoch must match too.
    const isSame = isIntact && (!isPast || onDisk?.epoch === recalled?.epoch);
    const content = isSame ? (onDisk ?? recalled) : (recalled ?? onDisk);
    // Compaction leaves real gaps. In any other log, a missing record was truncated after the sample, and is drawn.
    const isGap = seen && !(seen.get(offset) ?? (isSame && onDisk));
    if (content && !isGap) held.set(offset, content);
  }
  return held;
}

function cellOf(
  offset: number,
  { marker, decidedBy, ...content }: Recalled,
  state: RecordCell["state"],
  leo: number,
): RecordCell {
  return { offset, ...content, state, ...transactionPart({ marker, decidedBy }, leo) };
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
  const held = replicas.map((replica) => heldBy(store, partition, replica, offsets, viewpoint.isPast));
  const leaders = leader && held[replicas.indexOf(leader)]!;
  const leaderEpochs = withPast(leader?.epochs ?? [], committed.epochs);

  const awaited = awaitedIn(partition);
  // A follower may have heard of a high watermark from a leader that died before the next sample.
  const passed = [committed, ...replicas.map((one) => ({ ...one, leo: ownHighWatermark(one) }))];

  const stateOf = (replica: ReplicaMoment, offset: number, epoch: number): RecordCell["state"] => {
    const isReplaced = offset < committed.leo && (epochAt(committed.epochs, offset) ?? epoch) !== epoch;
    if (!leader && isReplaced && !serves(replica)) return "diverged";
    if (leader && replica !== leader) {
      // Where retention or compaction has removed the leader's record, only its epochs are left to compare. In a gap
      // of a compacted log they may be too low, so there a lower one counts only if the replica is known to differ.
      const byEpochs = epochAt(leaderEpochs, offset) ?? epoch;
      const mayBeTooLow = isCompacted(partition) && !partition.diverged.includes(replica.broker);
      const leaderHad = leaders!.get(offset)?.epoch ?? (mayBeTooLow ? Math.max(byEpochs, epoch) : byEpochs);
      // Past the leader's end, a record of the current epoch has not diverged: the leader was only sampled earlier.
      const isForeign = offset >= leader.leo ? epoch < state.leaderEpoch : leaderHad !== epoch;
      if (isForeign) return "diverged";
    }
    const isCommitted = offset < ownHighWatermark(replica) || passed.some((log) => hasRecord(log, epoch, offset));
    return isCommitted ? "committed" : "uncommitted";
  };

  const rows = replicas.map((replica, index): ReplicaRow => {
    const { broker, claim, leo } = replica;
    const serving = leader?.state === "up" && partition.isHeldUp ? leader : undefined;
    const progress = serving?.claim!.followers.find(({ id }) => id === broker);
    return {
      broker,
      state: replica.state,
      role: roleOf(partition, replica),
      serves: serves(replica),
      set: state.isr.includes(broker) ? "isr" : state.elr.includes(broker) ? "elr" : "osr",
      leaderEpoch: claim?.leaderEpoch ?? null,
      logStartOffset: replica.logStartOffset,
      leo,
      highWatermark: claim ? ownHighWatermark(replica) : null,
      msLeftInIsr: progress?.msLeftInIsr ?? null,
      holdsBackHighWatermark: awaited.includes(broker),
      ...(claim?.lastStableOffset !== undefined &&
        claim.lastStableOffset < ownHighWatermark(replica) && { lastStableOffset: claim.lastStableOffset }),
      records: [...held[index]!].map(([offset, content]) =>
        cellOf(offset, content, stateOf(replica, offset, content.epoch), leo),
      ),
      removals: replica.removed.map(({ cause, from, to, epochs }) => ({
        cause,
        from,
        to,
        records: offsets.flatMap((offset) => {
          const content =
            offset >= from && offset < to ? store.recall(partition, { epochs, leo: to }, offset) : undefined;
          return content ? [cellOf(offset, content, "truncated", Infinity)] : [];
        }),
      })),
    };
  });

  return {
    topic: state.topic,
    partition: state.partition,
    topicId: partition.topicId,
    headline: situationOf(partition),
    leader: state.leader < 0 ? null : state.leader,
    leaderEpoch: state.leaderEpoch,
    isr: state.isr,
    elrEnabled,
    minIsr: partition.minIsr,
    unclean: config["unclean.leader.election.enable"],
    truncationPolicy: config["replica.truncation.policy"],
    isCompacted: isCompacted(partition),
    lagLimitMs: config["replica.lag.time.max.ms"],
    highWatermark,
    columns,
    rows,
  };
}
