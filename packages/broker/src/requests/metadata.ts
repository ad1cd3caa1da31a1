import { NO_LEADER, type MetadataImage, type TopicImage } from "@tidemark/metadata";
import { authorizedOperations, ErrorCode, isInternalTopic, isRetriable, Metadata } from "@tidemark/protocol";
import { topicNameProblem, ZERO_UUID, type ResponseInit } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";
import { clusterOf } from "./describe-cluster.ts";

const CREATE_TIMEOUT_MS = 1000;

type TopicAnswer = ResponseInit<typeof Metadata>["topics"][number];

/**
 * Answers from this broker's own copy of the metadata, which goes stale while the broker is cut off from the
 * controller.
 */
export const metadata = handler(
  Metadata,
  async (broker: BrokerWith<"id" | "config" | "metadata" | "forward" | "topicCounts">, request, { header }) => {
    const image = broker.metadata;
    const answer = (topics: TopicAnswer[]): ResponseInit<typeof Metadata> => {
      const onTopic = authorizedOperations("topic", request.includeTopicAuthorizedOperations);
      return {
        ...clusterOf(broker),
        topics: topics.map((topic) => ({ ...topic, authorizedOperations: onTopic })),
        authorizedOperations: authorizedOperations("cluster", request.includeClusterAuthorizedOperations),
      };
    };
    const ids = new Set(request.topics?.map(({ id }) => id));
    ids.delete(ZERO_UUID);
    // As in Kafka, if the request gives any topic by id, the names in it are ignored.
    if (header.version >= 12 && ids.size > 0) return answer(lookUpIds(image, ids));

    const wantsAll = request.topics === null || (header.version === 0 && request.topics.length === 0);
    const names = new Set(wantsAll ? image.topics.keys() : request.topics!.map(({ name }) => name));
    let mayCreate = request.allowAutoTopicCreation && broker.config["auto.create.topics.enable"];

    const topics: TopicAnswer[] = [];
    for (const name of names) {
      let errorCode: number = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      if (topicNameProblem(name)) errorCode = ErrorCode.INVALID_TOPIC_EXCEPTION;
      else if (mayCreate && !image.topics.has(name) && !isInternalTopic(name)) {
        errorCode = await autoCreate(broker, name);
        // After one failure, create no more in this request. The client will ask again.
        mayCreate = image.topics.has(name);
      }
      const topic = image.topics.get(name);
      topics.push(topic ? describeTopic(image, topic) : { name, errorCode, partitions: [] });
    }
    return answer(topics);
  },
);

function lookUpIds(image: MetadataImage, ids: ReadonlySet<string>): TopicAnswer[] {
  return [...ids].map((id) => {
    const topic = image.topicWithId(id);
    return topic
      ? describeTopic(image, topic)
      : { name: null, id, errorCode: ErrorCode.UNKNOWN_TOPIC_ID, partitions: [] };
  });
}

async function autoCreate(broker: BrokerWith<"forward" | "topicCounts">, name: string): Promise<number> {
  const { errorCode } = await broker.forward("create-topic", { name, ...broker.topicCounts() }, CREATE_TIMEOUT_MS);
  const underWay = errorCode === ErrorCode.NONE || errorCode === ErrorCode.TOPIC_ALREADY_EXISTS;
  return underWay || isRetriable(errorCode) ? ErrorCode.LEADER_NOT_AVAILABLE : errorCode;
}

function describeTopic(image: MetadataImage, { name, id, partitions }: TopicImage): TopicAnswer {
  return {
    name,
    // A topic that is made again starts at leader epoch 0. Without its new id, Java's client would take this answer for
    // a stale one.
    id,
    errorCode: ErrorCode.NONE,
    isInternal: isInternalTopic(name),
    // An offline partition is still listed, or clients would hash keys to other partitions.
    partitions: partitions.map(({ partition, leader, leaderEpoch, replicas, isr }) => ({
      index: partition,
      errorCode: leader === NO_LEADER ? ErrorCode.LEADER_NOT_AVAILABLE : ErrorCode.NONE,
      leader,
      leaderEpoch,
      replicas,
      isr,
      offlineReplicas: replicas.filter((replica) => image.brokers.get(replica)?.fenced !== false),
    })),
  };
}
