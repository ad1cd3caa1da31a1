import { unlessUnreadable, type Observer, type ReplicaFiles } from "@tidemark/cluster";
import { epochAt, partingOffset } from "./epochs.ts";
import { isCompacted, leaderOf, type PartitionMoment, type ReplicaMoment } from "./moment.ts";

const COMPARED_BATCHES = 16;

/** Whether two logs have different records at one offset, in the first batches from `from` on. */
function differInFiles(a: ReplicaFiles, b: ReplicaFiles, from: number): boolean {
  let left = COMPARED_BATCHES;
  for (const { header } of a.batches(from)) {
    const other = b.batchAt(Math.max(from, header.baseOffset))?.header;
    if (other === undefined || left-- === 0) return false;
    // Compaction may leave a batch without records, and that batch holds nothing which could differ.
    if (header.recordCount === 0) continue;
    if (other.baseOffset <= header.lastOffset && other.leaderEpoch !== header.leaderEpoch) return true;
  }
  return false;
}

/** The brokers that hold a record which the leader does not. */
export function divergedIn(
  partition: Pick<PartitionMoment, "state" | "replicas" | "config">,
  observer: Observer,
): number[] {
  const { state, replicas } = partition;
  const leader = leaderOf(partition);
  const hasDiverged = (replica: ReplicaMoment): boolean => {
    const { broker, epochs, logStartOffset, leo } = replica;
    // Past the leader's end, a record of the current epoch has not diverged: the leader was only sampled earlier.
    const past = Math.max(leader!.leo, logStartOffset);
    if (past < leo && (epochAt(epochs, past) ?? Infinity) < state.leaderEpoch) return true;
    const parting = partingOffset(replica, leader!);
    if (parting >= Math.min(leo, leader!.leo)) return false;
    // A replica that has copied a compacted log does not know where in a gap an epoch began. Its epochs may then differ
    // from the leader's though its records do not, so the files decide.
    const files = (id: number): ReplicaFiles => observer.files(id, state);
    const differ = (): boolean => differInFiles(files(broker), files(leader!.broker), parting);
    return !isCompacted(partition) || (unlessUnreadable(differ) ?? false);
  };
  return leader ? replicas.filter((one) => one !== leader && hasDiverged(one)).map(({ broker }) => broker) : [];
}
