import { ErrorCode, type JoinGroup, type ResponseInit, type SyncGroup } from "@tidemark/protocol";
import type { Timer } from "@tidemark/runtime";
import { refused, type Refused } from "../../refused.ts";
import type { MemberIds } from "../group-offsets.ts";

export type JoinResult = ResponseInit<typeof JoinGroup>;
export type SyncResult = ResponseInit<typeof SyncGroup>;

/** An assignment strategy that a member supports, and its subscription. Only the group's leader reads the bytes. */
export interface Protocol {
  readonly name: string;
  readonly metadata: Buffer;
}

/** What a member says of itself each time it joins. */
export interface MemberDetails {
  readonly clientId: string;
  readonly clientHost: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** The protocols in the member's order of preference. */
  readonly protocols: readonly Protocol[];
}

export const NO_BYTES: Buffer = Buffer.alloc(0);

/** Requests that wait for the rest of the group. A client that reconnects asks again, so there may be several. */
class Waiting<Result> {
  private readonly answers: ((result: Result) => void)[] = [];

  get any(): boolean {
    return this.answers.length > 0;
  }

  add(): Promise<Result> {
    return new Promise((resolve) => this.answers.push(resolve));
  }

  answer(result: Result): void {
    for (const answer of this.answers.splice(0)) answer(result);
  }
}

export class Member {
  readonly kind = "member";
  readonly joins = new Waiting<JoinResult>();
  readonly syncs = new Waiting<SyncResult>();
  /** Whether the member has asked for its assignment in this generation. */
  synced = false;
  session: Timer | undefined;

  constructor(
    readonly id: string,
    readonly instanceId: string | null,
    public details: MemberDetails,
    public assignment = NO_BYTES,
  ) {}

  metadataFor(protocol: string | null): Buffer | undefined {
    return this.details.protocols.find(({ name }) => name === protocol)?.metadata;
  }

  hasProtocols(protocols: readonly Protocol[]): boolean {
    const own = this.details.protocols;
    const same = ({ name, metadata }: Protocol, index: number): boolean =>
      name === own[index]!.name && metadata.equals(own[index]!.metadata);
    return protocols.length === own.length && protocols.every(same);
  }

  dismiss(errorCode: number): void {
    this.session?.cancel();
    this.joins.answer({ errorCode });
    this.syncs.answer({ errorCode });
  }
}

/** The members of one group, by member id. */
export class Members extends Map<string, Member> {
  private readonly byInstance = new Map<string | null | undefined, Member>();

  add(member: Member): Member {
    this.set(member.id, member);
    if (member.instanceId !== null) this.byInstance.set(member.instanceId, member);
    return member;
  }

  /** Removes a member, and answers its waiting requests with `errorCode`. */
  remove(member: Member, errorCode: number): void {
    this.delete(member.id);
    this.byInstance.delete(member.instanceId);
    member.dismiss(errorCode);
  }

  ofInstance({ groupInstanceId }: MemberIds): Member | undefined {
    return this.byInstance.get(groupInstanceId);
  }

  /**
   * Finds the member that a request names. If its instance id now belongs to another member id, the instance was
   * started twice, and the earlier run is fenced.
   */
  find(ids: MemberIds): Member | Refused {
    const member = typeof ids.groupInstanceId === "string" ? this.ofInstance(ids) : this.get(ids.memberId);
    if (!member) return refused(ErrorCode.UNKNOWN_MEMBER_ID);
    return member.id === ids.memberId ? member : refused(ErrorCode.FENCED_INSTANCE_ID);
  }
}

/** The names of those `protocols` that every member supports. */
export function sharedProtocols(protocols: readonly Protocol[], members: Iterable<Member>): Set<string> {
  let shared = new Set(protocols.map(({ name }) => name));
  for (const { details } of members) {
    shared = new Set(details.protocols.map(({ name }) => name).filter((name) => shared.has(name)));
  }
  return shared;
}

/** Each member votes for its favourite among the protocols that all support. */
export function selectProtocol(members: readonly Member[]): string {
  const candidates = sharedProtocols(members[0]!.details.protocols, members);
  const votes = new Map<string, number>();
  for (const { details } of members) {
    const { name } = details.protocols.find((protocol) => candidates.has(protocol.name))!;
    votes.set(name, (votes.get(name) ?? 0) + 1);
  }
  return [...votes].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}
