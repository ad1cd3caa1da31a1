import { ConsumerGroupDescribe, DescribeGroups, ErrorCode, MalformedError, ungroup } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";
import { decodeAssignment } from "../consumer/protocol.ts";
import { check, hasCode } from "../errors.ts";
import type { Send } from "./calls.ts";
import type { GroupDescription } from "./types.ts";

/**
 * Asks a group's coordinator to describe the group. Each of the two group protocols has its own request for that, and
 * the classic request reports a group of the other protocol as "Dead".
 */
export async function describeGroup(send: Send, groupId: string): Promise<GroupDescription> {
  const classic = await describeClassicGroup(send, groupId);
  return (classic.state === "Dead" && (await describeConsumerGroup(send, groupId))) || classic;
}

async function describeClassicGroup(send: Send, groupId: string): Promise<GroupDescription> {
  const group = (await send(DescribeGroups, { groups: [groupId] })).groups[0]!;
  check(group, `describe group ${groupId}`);
  const members = group.members.map(({ memberId, clientId, clientHost, assignment }) => {
    return {
      memberId,
      clientId,
      clientHost,
      assignment: group.protocolType === "consumer" ? readAssignment(assignment) : [],
    };
  });
  return { groupId, type: "classic", state: group.state, protocol: group.protocolName, members };
}

/** An assignment is whatever bytes the group's leader sent, so one that cannot be decoded counts as empty. */
export function readAssignment(assignment: Buffer): TopicPartition[] {
  try {
    return decodeAssignment(assignment);
  } catch (error) {
    if (error instanceof MalformedError) return [];
    throw error;
  }
}

/** Returns undefined if the broker has no such group, or is older than Kafka 4.0 and lacks the request. */
async function describeConsumerGroup(send: Send, groupId: string): Promise<GroupDescription | undefined> {
  try {
    const group = (await send(ConsumerGroupDescribe, { groups: [groupId] })).groups[0]!;
    if (group.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined;
    check(group, `describe group ${groupId}`);
    const members = group.members.map(({ memberId, clientId, clientHost, assignment }) => {
      return { memberId, clientId, clientHost, assignment: ungroup(assignment.topics) };
    });
    return { groupId, type: "consumer", state: group.state, protocol: group.assignor, members };
  } catch (error) {
    if (hasCode(error, "UNSUPPORTED_VERSION")) return undefined;
    throw error;
  }
}
