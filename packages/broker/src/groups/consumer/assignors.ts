// The coordinator's two assignors, which decide which member should have which partition.
import { assignRanges } from "@tidemark/client";
import { without, type TopicIdPartition } from "./partitions.ts";

interface Subscriber {
  readonly memberId: string;
  readonly instanceId: string | null;
  readonly topicIds: ReadonlySet<string>;
  /** The partitions that the assignor last chose for this member. */
  readonly previous: readonly TopicIdPartition[];
}

/** `counts` maps the id of each subscribed topic to its number of partitions. */
type Assignor = (
  members: readonly Subscriber[],
  counts: ReadonlyMap<string, number>,
) => Map<string, TopicIdPartition[]>;

/** Static members come first, by their instance ids, so that a restart under a new member id moves nothing. */
const range: Assignor = (members, counts) => {
  const rank = ({ instanceId, memberId }: Subscriber): string =>
    instanceId === null ? `1${memberId}` : `0${instanceId}`;
  const sorted = members.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const ranges = assignRanges(new Map(sorted.map(({ memberId, topicIds }) => [memberId, topicIds])), counts);
  return new Map(
    [...ranges].map(([memberId, own]) => [
      memberId,
      own.map(({ topic, partition }) => ({ topicId: topic, partition })),
    ]),
  );
};

interface Share extends Subscriber {
  readonly partitions: TopicIdPartition[];
}

const byLoad = (a: Share, b: Share): number => a.partitions.length - b.partitions.length;

/** Gives all members about equally many partitions, and leaves as many as it can where they are. */
const uniform: Assignor = (members, counts) => {
  const shares = members.map((member): Share => {
    const stays = ({ topicId, partition }: TopicIdPartition): boolean =>
      member.topicIds.has(topicId) && partition < counts.get(topicId)!;
    return { ...member, partitions: member.previous.filter(stays) };
  });
  const kept = shares.flatMap(({ partitions }) => partitions);
  for (const partition of without(allPartitions(counts), kept)) {
    const subscribers = shares.filter(({ topicIds }) => topicIds.has(partition.topicId));
    subscribers.reduce((best, next) => (byLoad(next, best) < 0 ? next : best)).partitions.push(partition);
  }
  for (let hasMoved = true; hasMoved;) hasMoved = evenOut([...shares]);
  return new Map(shares.map(({ memberId, partitions }) => [memberId, partitions]));
};

/**
 * Repeatedly moves a partition from the member with the most to the member with the fewest that subscribes to it. A
 * member that can give to nobody is set aside. Returns whether any partition has moved.
 */
function evenOut(shares: Share[]): boolean {
  let hasMoved = false;
  while (shares.length > 1) {
    const giver = shares.sort(byLoad).at(-1)!;
    const giftFor = ({ topicIds }: Share): number => giver.partitions.findLastIndex((one) => topicIds.has(one.topicId));
    const taker = shares.find((share) => byLoad(giver, share) > 1 && giftFor(share) >= 0);
    if (taker) taker.partitions.push(...giver.partitions.splice(giftFor(taker), 1));
    else shares.pop();
    hasMoved ||= taker !== undefined;
  }
  return hasMoved;
}

export const allPartitions = (counts: ReadonlyMap<string, number>): TopicIdPartition[] =>
  [...counts].flatMap(([topicId, length]) => Array.from({ length }, (_, partition) => ({ topicId, partition })));

export const ASSIGNORS: Readonly<Record<string, Assignor>> = { uniform, range };

/** The assignor that most members ask for. If none asks, it is the first of `group.consumer.assignors`. */
export function preferredAssignor(members: Iterable<{ readonly assignor: string | null }>, offered: string): string {
  const votes = new Map([[offered.split(",")[0]!, 0]]);
  for (const { assignor } of members) if (assignor !== null) votes.set(assignor, (votes.get(assignor) ?? 0) + 1);
  return [...votes].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}
