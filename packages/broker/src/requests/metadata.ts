import { ErrorCode, isRetriable, Metadata, NO_LEADER, OFFSETS_TOPIC, topicNameProblem } from "@tidemark/protocol";
import type { MetadataImage, ResponseInit, TopicImage } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import { handler } from "../server/handler.ts";

const CREATE_TIMEOUT_MS = 1000;

type TopicAnswer = ResponseInit<typeof Metadata>["topics"][number];

/** Answers from this broker's own copy of the metadata. One that is cut off from the controller answers the past. */
export const metadata = handler(Metadata, async (broker, request, { header }) => {
  const image = broker.metadata;
  const wantsAll = request.topics === null || (header.version === 0 && request.topics.length === 0);
  const names = new Set(wantsAll ? image.topics.keys() : request.topics!.map(({ name }) => name));
  let mayCreate = request.allowAutoTopicCreation && broker.config["auto.create.topics.enable"];

  const topics: TopicAnswer[] = [];
  for (const name of names) {
    let errorCode: number = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    if (topicNameProblem(name)) errorCode = ErrorCode.INVALID_TOPIC_EXCEPTION;
    else if (mayCreate && !image.topics.has(name) && name !== OFFSETS_TOPIC) {
      errorCode = await autoCreate(broker, name);
      // The next would fare no better, and the client will ask again.
      mayCreate = image.topics.has(name);
    }
    const topic = image.topics.get(name);
    topics.push(topic ? describeTopic(image, topic) : { name, errorCode, partitions: [] });
  }

  const brokers = [...image.brokers.values()].filter(({ fenced }) => !fenced).sort((a, b) => a.id - b.id);
  // Admin clients send their requests to this "controller". Any live broker will forward them.
  const controllerId = (brokers.find(({ id }) => id === broker.id) ?? brokers[0])?.id ?? -1;
  return { brokers, clusterId: image.cluster.clusterId, controllerId, topics };
});

async function autoCreate(broker: Broker, name: string): Promise<number> {
  const { errorCode } = await broker.forward("create-topic", { name, ...broker.topicCounts() }, CREATE_TIMEOUT_MS);
  const underWay = errorCode === ErrorCode.NONE || errorCode === ErrorCode.TOPIC_ALREADY_EXISTS;
  return underWay || isRetriable(errorCode) ? ErrorCode.LEADER_NOT_AVAILABLE : errorCode;
}

function describeTopic(image: MetadataImage, { name, partitions }: TopicImage): TopicAnswer {
  return {
    name,
    errorCode: ErrorCode.NONE,
    isInternal: name === OFFSETS_TOPIC,
    // An offline partition is still listed, or clients would hash keys to other partitions.
    partitions: partitions.map(({ partition, leader, leaderEpoch, replicas, isr }) => ({
      index: partition,
      errorCode: leader === NO_LEADER ? ErrorCode.LEADER_NOT_AVAILABLE : ErrorCode.NONE,
      leader,
      leaderEpoch,
      replicas,
      isr,
      offlineReplicas: replicas.filter((id) => image.brokers.get(id)?.fenced !== false),
    })),
  };
}
