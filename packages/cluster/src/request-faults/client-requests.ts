// The requests that a fault can name, and how a broker would refuse each.
import { AddOffsetsToTxn, AddPartitionsToTxn, EndTxn, TxnOffsetCommit } from "@tidemark/protocol";
import { ConsumerGroupHeartbeat, ZERO_UUID, type TopicNameOrId } from "@tidemark/protocol";
import { Fetch, FindCoordinator, Heartbeat, InitProducerId, JoinGroup, LeaveGroup } from "@tidemark/protocol";
import { ListOffsets, Metadata, OffsetCommit, OffsetFetch, Produce, SyncGroup } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";

export interface NamedTopic extends TopicNameOrId {
  readonly partitions: readonly { readonly index: number }[];
}

export interface ClientRequest<Req extends Fields = Fields, Res extends Fields = Fields> {
  readonly api: Api<Req, Res>;
  /** Builds the response that carries this error. Returns undefined if the sender expects no response. */
  refuse(request: Decoded<Req>, errorCode: number): Encodable<Res> | undefined;
  /** The topics that the request names. A kind of request that names none has no such method. */
  topics?(request: Decoded<Req>): readonly NamedTopic[];
}

const entry = <Req extends Fields, Res extends Fields>(
  api: Api<Req, Res>,
  refuse: NoInfer<ClientRequest<Req, Res>["refuse"]>,
  topics?: NoInfer<ClientRequest<Req, Res>["topics"]>,
): [string, ClientRequest] => [api.name, { api, refuse, topics } as unknown as ClientRequest];

type Topics = readonly (Omit<NamedTopic, "id"> & Partial<NamedTopic>)[];

const topicsOf = ({ topics }: { topics: Topics }): NamedTopic[] => topics.map((topic) => ({ id: ZERO_UUID, ...topic }));

/** Refuses a request whose response has one error code for all of it. */
const whole = (_: unknown, errorCode: number): { errorCode: number } => ({ errorCode });

/** Refuses a request whose response has an error code for each partition. */
const eachPartition = (
  request: { topics: Topics },
  errorCode: number,
): { topics: { name: string; id: string; partitions: { index: number; errorCode: number }[] }[] } => ({
  topics: topicsOf(request).map(({ name, id, partitions }) => ({
    name,
    id,
    partitions: partitions.map(({ index }) => ({ index, errorCode })),
  })),
});

const numbered = (topics: readonly { name: string; id?: string; partitions: number[] }[] | null): NamedTopic[] =>
  (topics ?? []).map(({ name, id = ZERO_UUID, partitions }) => ({
    name,
    id,
    partitions: partitions.map((index) => ({ index })),
  }));

export const CLIENT_REQUESTS: ReadonlyMap<string, ClientRequest> = new Map([
  entry(
    Produce,
    (request, errorCode) => (request.acks === 0 ? undefined : eachPartition(request, errorCode)),
    topicsOf,
  ),
  entry(Fetch, eachPartition, topicsOf),
  entry(ListOffsets, eachPartition, topicsOf),
  entry(
    Metadata,
    ({ topics }, errorCode) => ({
      brokers: [],
      topics: (topics ?? []).map(({ name, id }) => ({ name, id, errorCode, partitions: [] })),
    }),
    ({ topics }) => (topics ?? []).map(({ name, id }) => ({ name, id, partitions: [] })),
  ),
  entry(OffsetCommit, eachPartition, topicsOf),
  entry(
    OffsetFetch,
    ({ topics, groups }, errorCode) => ({
      errorCode,
      ...eachPartition({ topics: numbered(topics) }, errorCode),
      groups: groups.map(({ groupId }) => ({ groupId, topics: [], errorCode })),
    }),
    (request) => [request, ...request.groups].flatMap(({ topics }) => numbered(topics)),
  ),
  entry(FindCoordinator, ({ keys }, errorCode) => ({
    errorCode,
    coordinators: keys.map((key) => ({ key, errorCode })),
  })),
  entry(JoinGroup, ({ memberId }, errorCode) => ({ errorCode, memberId })),
  entry(SyncGroup, whole),
  entry(Heartbeat, whole),
  entry(LeaveGroup, whole),
  entry(ConsumerGroupHeartbeat, whole),
  entry(InitProducerId, whole),
  entry(
    AddPartitionsToTxn,
    ({ topics }, errorCode) => ({ errorCode, ...eachPartition({ topics: numbered(topics) }, errorCode) }),
    ({ topics }) => numbered(topics),
  ),
  entry(AddOffsetsToTxn, whole),
  entry(TxnOffsetCommit, eachPartition, topicsOf),
  entry(EndTxn, whole),
]);

export const REQUEST_NAMES = [...CLIENT_REQUESTS.keys()];
