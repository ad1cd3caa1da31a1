// What one heartbeat changes. The consumer protocol has no other request: a member uses it to join, to leave and to get
// its partitions.
import type { BrokerConfig, RebalanceCause } from "@tidemark/metadata";
import { ErrorCode, JOIN_EPOCH, refusal, STATIC_LEAVE_EPOCH } from "@tidemark/protocol";
import type { ConsumerGroupHeartbeat, Outcome, Request, ResponseInit } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { allPartitions, ASSIGNORS, preferredAssignor } from "./assignors.ts";
import type { GroupChange } from "./group-change.ts";
import { areSame, flatten, isAmong, nest } from "./partitions.ts";
import { reconcile } from "./reconcile.ts";
import type { StoredMember, StoredConsumerGroup } from "./stored-group.ts";
import type { Subscriptions } from "./subscriptions.ts";

export type Heartbeat = Request<typeof ConsumerGroupHeartbeat> & Pick<StoredMember, "clientId" | "clientHost">;
export type HeartbeatAnswer = ResponseInit<typeof ConsumerGroupHeartbeat>;

interface HeartbeatContext {
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly subscriptions: Subscriptions;
  /** False if no topic can have changed since the group's last heartbeat. */
  readonly mayHaveNewTopics: boolean;
}

export function heartbeat(change: GroupChange, request: Heartbeat, context: HeartbeatContext): HeartbeatAnswer {
  const { memberId, memberEpoch, instanceId } = request;
  const refused = memberEpoch === JOIN_EPOCH ? checkJoin(change.group, request, context) : check(change.group, request);
  if (refused) return refused;
  if (memberEpoch < 0) return leave(change, request);
  const earlierRun = memberEpoch === JOIN_EPOCH && instanceId !== null && change.group.memberIdOf(instanceId);
  if (earlierRun) change.replaceMember(earlierRun, memberId);

  const before = change.group.assignmentOf(memberId);
  const cause = updateMember(change, request, context) ?? noticeTopics(change.group, context);
  if (cause) change.raiseEpoch(cause, memberId);
  updateTargets(change, context);
  if (cause || !change.group.isReconciled(memberId)) {
    // The target may be older than the member's subscription, while the assignor waits for its interval.
    const topicIds = topicIdsOf(change.group.members.get(memberId)!, context);
    const target = change.group.targetOf(memberId).filter(({ topicId }) => topicIds.has(topicId));
    const owned = request.owned ? flatten(request.owned) : undefined;
    change.putAssignment(memberId, reconcile(change.group, memberId, target, owned));
  }

  const { epoch, assigned } = change.group.assignmentOf(memberId);
  // A member sends every field when it may have missed an answer, and is then told its partitions again.
  const isFull = request.rebalanceTimeoutMs !== -1 && (request.topics ?? request.topicRegex) !== null && request.owned;
  return {
    errorCode: ErrorCode.NONE,
    memberId,
    memberEpoch: epoch,
    heartbeatIntervalMs: context.config["group.consumer.heartbeat.interval.ms"],
    assignment:
      isFull || (assigned !== before.assigned && !areSame(assigned, before.assigned))
        ? { topics: nest(assigned) }
        : null,
  };
}

function checkJoin(group: StoredConsumerGroup, request: Heartbeat, { config }: HeartbeatContext): Outcome | undefined {
  const earlierRun = request.instanceId === null ? undefined : group.memberIdOf(request.instanceId);
  if (earlierRun !== undefined) {
    // Under the classic protocol the newcomer would win. Here the run that has the instance id keeps it.
    if (group.assignmentOf(earlierRun).epoch === STATIC_LEAVE_EPOCH) return undefined;
    return refusal("UNRELEASED_INSTANCE_ID", "A member with this group.instance.id is in the group, and has not left.");
  }
  const maxSize = config["group.consumer.max.size"];
  if (group.members.size < maxSize || group.members.has(request.memberId)) return undefined;
  return refusal("GROUP_MAX_SIZE_REACHED", `The group is full: group.consumer.max.size is ${maxSize}.`);
}

function check(group: StoredConsumerGroup, request: Heartbeat): Outcome | undefined {
  const { memberId, memberEpoch, instanceId, owned } = request;
  const knownAs = instanceId === null ? memberId : group.memberIdOf(instanceId);
  if (knownAs === undefined || !group.members.has(knownAs)) {
    return refusal("UNKNOWN_MEMBER_ID", "The group has no such member. Give up all partitions, and join again.");
  }
  if (knownAs !== memberId) return refusal("FENCED_INSTANCE_ID", "Another member has this group.instance.id now.");
  const { epoch, previousEpoch, assigned } = group.assignmentOf(memberId);
  if (memberEpoch < 0 || memberEpoch === epoch) return undefined;
  const missedAnswer = memberEpoch < epoch && memberEpoch === previousEpoch;
  if (missedAnswer && owned && flatten(owned).every(isAmong(assigned))) return undefined;
  return refusal("FENCED_MEMBER_EPOCH", `The member's epoch is ${epoch}. Give up all partitions, and join again.`);
}

function leave(change: GroupChange, { memberId, memberEpoch }: Heartbeat): HeartbeatAnswer {
  if (memberEpoch === STATIC_LEAVE_EPOCH) {
    const current = change.group.assignmentOf(memberId);
    // The next run counts its epochs from zero.
    const assigned = current.assigned.map((partition) => ({ ...partition, since: 0 }));
    change.putAssignment(memberId, { ...current, epoch: memberEpoch, assigned, revoking: [] });
  } else change.removeMember(memberId, "member-left");
  return { errorCode: ErrorCode.NONE, memberId, memberEpoch };
}

/** Stores what the member says of itself. If the change calls for a new target assignment, it returns the cause. */
function updateMember(
  change: GroupChange,
  request: Heartbeat,
  { config }: HeartbeatContext,
): RebalanceCause | undefined {
  const old = change.group.members.get(request.memberId);
  const member: StoredMember = {
    instanceId: request.instanceId ?? old?.instanceId ?? null,
    rackId: request.rackId ?? old?.rackId ?? null,
    clientId: request.clientId,
    clientHost: request.clientHost,
    topics: request.topics ? [...new Set(request.topics)].sort() : (old?.topics ?? []),
    topicRegex: request.topicRegex ?? old?.topicRegex ?? "",
    rebalanceTimeoutMs: request.rebalanceTimeoutMs === -1 ? old!.rebalanceTimeoutMs : request.rebalanceTimeoutMs,
    assignor: request.assignor ?? old?.assignor ?? null,
  };
  const assignor = (): string => preferredAssignor(change.group.members.values(), config["group.consumer.assignors"]);
  const assignorBefore = member.assignor === (old?.assignor ?? null) ? undefined : assignor();
  change.putMember(request.memberId, member);
  const isSame =
    member.topics.join() === (old?.topics.join() ?? "") &&
    member.topicRegex === (old?.topicRegex ?? "") &&
    (assignorBefore === undefined || assignorBefore === assignor());
  return isSame ? undefined : old ? "subscription-changed" : "member-joined";
}

/** A topic has come, gone or grown if the targets together are not the partitions that the members subscribe to. */
function noticeTopics(group: StoredConsumerGroup, context: HeartbeatContext): RebalanceCause | undefined {
  if (!context.mayHaveNewTopics || group.targetEpoch < group.epoch) return undefined;
  const targeted = [...group.members.keys()].flatMap((memberId) => group.targetOf(memberId));
  const subscribed = allPartitions(context.subscriptions.partitionCounts(group.members.values()));
  return areSame(targeted, subscribed) ? undefined : "topics-changed";
}

function updateTargets(change: GroupChange, context: HeartbeatContext): void {
  const { env, config, subscriptions } = context;
  const { group } = change;
  const intervalMs = config["group.consumer.assignment.interval.ms"];
  const isTooSoon = intervalMs > 0 && env.clock.now() < group.assignedAt + intervalMs;
  if (group.targetEpoch >= group.epoch || isTooSoon) return;
  const subscribers = [...group.members].map(([memberId, member]) => {
    const { instanceId } = member;
    return { memberId, instanceId, topicIds: topicIdsOf(member, context), previous: group.targetOf(memberId) };
  });
  const assign = ASSIGNORS[preferredAssignor(group.members.values(), config["group.consumer.assignors"])]!;
  change.putTargets(assign(subscribers, subscriptions.partitionCounts(group.members.values())), env.clock.now());
}

const topicIdsOf = (member: StoredMember, { subscriptions }: HeartbeatContext): Set<string> =>
  new Set(subscriptions.topicsOf(member).map(({ id }) => id));
