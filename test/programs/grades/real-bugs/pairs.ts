// Published bugs that lose records. Each has one service, which runs on a release with the bug and on one without.
import { go, maven, npm, pip } from "./install.ts";

export interface Pair {
  name: string;
  library: string;
  broken: string;
  mended: string;
  bug: string;
  /** Where the library's makers or users tell of the bug. */
  source: string;
  /** Resolves with the /bin/sh command that runs the service from the root of the repository. */
  install: (version: string) => Promise<string>;
}

export const PAIRS: Pair[] = [
  {
    name: "faststream-auto-commit",
    library: "faststream",
    broken: "0.6.2",
    mended: "0.6.3",
    bug: "The consumer commits on a timer, although the ack policy asks for a commit only after the handler.",
    source: "The change to faststream/confluent/subscriber/config.py in 0.6.3",
    install: (version) => pip("faststream_auto_commit.py", [`faststream==${version}`, "confluent-kafka==2.12.0"]),
  },
  {
    name: "franz-go-cancelled-write",
    library: "franz-go",
    broken: "1.20.6",
    mended: "1.20.7",
    bug: "A write that timed out can be cancelled, and the next record reuses its sequence number and is dropped.",
    source: "franz-go's CHANGELOG.md, under v1.20.7",
    install: (version) => go("franz-go", "github.com/twmb/franz-go", version),
  },
  {
    name: "kafkajs-concurrent-sends",
    library: "kafkajs",
    broken: "1.16.0",
    mended: "2.0.0",
    bug: "Concurrent idempotent sends share a sequence number, so the broker drops all but one as duplicates.",
    source: "KafkaJS's CHANGELOG.md, under 2.0.0",
    install: (version) => npm("kafkajs-concurrent-sends.mjs", [`kafkajs@${version}`]),
  },
  {
    name: "kafka-python-paused-partition",
    library: "kafka-python",
    broken: "2.1.1",
    mended: "2.1.2",
    bug: "A partition that is paused and resumed skips the records that were fetched and not yet returned.",
    source: "https://github.com/dpkp/kafka-python/pull/2555",
    install: (version) => pip("kafka_python_paused_partition.py", [`kafka-python==${version}`]),
  },
  {
    name: "confluent-kafka-seek",
    library: "confluent-kafka",
    broken: "1.9.2",
    mended: "2.0.2",
    bug: "After a seek in one partition, the next batch drops records that were fetched from other partitions.",
    source:
      "librdkafka's CHANGELOG.md, under v2.0.0, and https://github.com/confluentinc/confluent-kafka-python/issues/1270",
    install: (version) => pip("confluent_kafka_seek.py", [`confluent-kafka==${version}`], "3.10"),
  },
  {
    name: "quixstreams-unchecked-delivery",
    library: "quixstreams",
    broken: "2.4.2",
    mended: "2.5.0",
    bug: "An offset is committed without a check that the record's output was delivered.",
    source: "https://github.com/quixio/quix-streams/pull/333",
    install: (version) => pip("quixstreams_unchecked_delivery.py", [`quixstreams==${version}`]),
  },
  {
    name: "faststream-unawaited-publish",
    library: "faststream",
    broken: "0.5.22",
    mended: "0.5.23",
    bug: "An awaited publish returns before the broker answers, so the commit can come before the output.",
    source: "https://github.com/ag2ai/faststream/issues/1748",
    install: (version) =>
      pip("faststream_unawaited_publish.py", [`faststream==${version}`, "aiokafka==0.11.0", "pydantic==2.9.2"]),
  },
  {
    name: "faststream-cancelled-handler",
    library: "faststream",
    broken: "0.7.4",
    mended: "0.7.5",
    bug: "A handler that is cancelled at shutdown counts as having rejected its record, which commits it.",
    source: "https://github.com/ag2ai/faststream/issues/3000",
    install: (version) => pip("faststream_cancelled_handler.py", [`faststream==${version}`, "aiokafka==0.13.0"]),
  },
  {
    name: "faststream-batch-nack",
    library: "faststream",
    broken: "0.7.7",
    mended: "0.7.8",
    bug: "A failed batch is rewound in its first partition only, and the next commit passes the rest of it.",
    source: "The change to faststream/kafka/message.py in 0.7.8, and its comment",
    install: (version) => pip("faststream_batch_nack.py", [`faststream==${version}`, "aiokafka==0.13.0"]),
  },
  {
    name: "platformatic-concurrent-sends",
    library: "@platformatic/kafka",
    broken: "2.2.3",
    mended: "2.4.0",
    bug: "A sequence number is used up only by the answer, so concurrent idempotent sends are dropped as duplicates.",
    source: "https://github.com/platformatic/kafka/issues/326",
    install: (version) =>
      npm("platformatic-concurrent-sends.mjs", [`@platformatic/kafka@${version}`, "kafkajs@2.2.4"], "22.24.0"),
  },
  {
    name: "spring-kafka-skipped-seek",
    library: "spring-kafka",
    broken: "3.1.2",
    mended: "3.1.3",
    bug: "If the commit of a failed batch's first part fails too, the error handler does not seek back to the rest.",
    source: "https://github.com/spring-projects/spring-kafka/issues/3019",
    install: (version) =>
      maven("SpringSkippedSeek.java", [
        `org.springframework.kafka:spring-kafka:${version}`,
        "org.slf4j:slf4j-simple:1.7.36",
      ]),
  },
];
