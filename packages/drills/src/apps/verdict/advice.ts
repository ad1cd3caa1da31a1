// What to change in a service, for each cause of harm.
import type { ClusterEvent } from "@tidemark/metadata";
import { ACKS_ALL } from "@tidemark/protocol";
import { kindOfDestination } from "../../language/app-spec.ts";
import type { DisorderCause, MissCause, HandledTwiceCause } from "./app-causes.ts";

/** How each client shows itself: by its software's name, its default client id, or its group's protocol. */
const CLIENTS = {
  "Kafka Streams": /^stream$/,
  librdkafka: /^(librdkafka|confluent-kafka|rdkafka$|rust-rdkafka|node-rdkafka)/,
  "the Java client": /^apache-kafka-java$/,
  kafkajs: /^(kafkajs$|RoundRobinAssigner$)/,
  aiokafka: /^aiokafka/,
  "kafka-python": /^kafka-python/,
  "franz-go": /^kgo$/,
  sarama: /^sarama$/,
  "kafka-go": /segmentio\/kafka-go/,
};

export type Client = keyof typeof CLIENTS;

/**
 * Tells which client library an app uses. Returns undefined for an unknown client, and also if several were seen, since
 * any of them could be at fault.
 */
export function clientOf(events: readonly ClusterEvent[], groupProtocol: string | undefined): Client | undefined {
  const among = (names: readonly (string | null | undefined)[]): Client[] =>
    (Object.keys(CLIENTS) as Client[]).filter((client) => names.some((name) => CLIENTS[client].test(name ?? "")));
  const names = events.flatMap((event) => (event.kind === "request-seen" ? event.software || event.clientId : []));
  const [own, seen] = [among([groupProtocol]), among([...new Set(names)])];
  return own[0] ?? (seen.length === 1 ? seen[0] : undefined);
}

/** `rule` holds for every client. The entry for a client finishes a sentence such as "With kafkajs, ...". */
type Advice = { readonly rule: string } & Partial<Record<Client, string>>;

const COMMIT_FINISHED_WORK: Partial<Record<Client, string>> = {
  librdkafka:
    "set enable.auto.offset.store=false, and store or commit an offset by its message, since a bare commit() and close() otherwise commit all that was polled",
  "the Java client": "set enable.auto.commit=false, and give commitSync the offsets that are finished",
  kafkajs: "call resolveOffset or commitOffsets only for finished records, and set eachBatchAutoResolve to false",
  aiokafka: "set enable_auto_commit=False, and give commit() the offsets that are finished",
  "kafka-python": "set enable_auto_commit=False, and give commit() the offsets that are finished",
  "franz-go": "set AutoCommitMarks, and call MarkCommitRecords only for finished records",
  sarama: "call MarkMessage only for finished records",
};

const ADVICE = {
  "commit-last": {
    rule: "Commit an offset only once the writes of that record, and of every record before it, have been acknowledged.",
    librdkafka:
      "set enable.auto.offset.store=false, and store or commit an offset only after a delivery report without an error",
    "the Java client":
      "wait for send(...).get() before you commit or poll again; in Spring, before the listener returns",
    kafkajs: "await producer.send() before eachMessage returns, and before you resolve or commit the offset",
    aiokafka: "set enable_auto_commit=False, and await send_and_wait() before commit()",
    "kafka-python": "set enable_auto_commit=False, and wait for send(...).get() before commit()",
    "franz-go": "set DisableAutoCommit, and call CommitRecords after ProduceSync",
    sarama: "call MarkMessage only after SyncProducer.SendMessage has succeeded",
    "kafka-go":
      "use FetchMessage in place of ReadMessage, leave Async off, and call CommitMessages after WriteMessages",
  },
  "print-first": {
    rule: "Print and flush a record's line before its offset is committed, and commit past no record that is unfinished.",
    ...COMMIT_FINISHED_WORK,
  },
  "save-first": {
    rule: "Commit an offset, or mark a record as seen, only after the save of that record and of all before it has succeeded. Do not pair a thread pool with auto-commit, which commits what was polled and not what was saved.",
    ...COMMIT_FINISHED_WORK,
  },
  "heed-errors": {
    rule: "Do not swallow the error. If a save or a call fails, or its status is no success, retry it, write the record to a dead-letter topic, or exit, and do not commit past it meanwhile.",
    librdkafka: "also set enable.auto.offset.store=false, or the timer commits a record while you retry it",
    "the Java client":
      "let the exception leave the listener; in Spring also give DefaultErrorHandler unlimited attempts or a DeadLetterPublishingRecoverer, since it skips a record after ten tries",
    kafkajs: "await the save, and let its error leave eachMessage or eachBatch",
  },
  upsert: {
    rule: "Make the save idempotent: give the table a unique key from the record, and upsert. A SELECT before the INSERT is not enough, since two tries can both find nothing.",
  },
  "idempotency-key": {
    rule: "Send an Idempotency-Key that comes from the record, and is the same for each try and different for each record and each kind of call. Or PUT to a URL that names the record.",
  },
  shutdown: {
    rule: "On SIGTERM, finish the records in hand or leave them uncommitted: commit what is finished, not what was fetched.",
    ...COMMIT_FINISHED_WORK,
  },
  rebalance: {
    rule: "When partitions are revoked, commit what is finished, not what was fetched.",
    ...COMMIT_FINISHED_WORK,
  },
  "keep-work": {
    rule: "When partitions are revoked, drop only the work of those partitions. Under group.protocol=consumer the others stay with the instance, and what it has fetched from them is not fetched again.",
  },
  "check-writes": {
    rule: "Wait for the result of every write. If one fails, retry it, write the record to a dead-letter topic, or exit, and do not commit past it meanwhile.",
    librdkafka:
      "check the error of each delivery report, which flush() does not do, and set enable.auto.offset.store=false",
    "the Java client":
      "call get() on each send; in Spring also give DefaultErrorHandler unlimited attempts or a DeadLetterPublishingRecoverer, since it skips a record after ten tries",
    "Kafka Streams": "leave the production exception handler at its default, which fails",
    kafkajs: "await each producer.send(), and let its error leave eachMessage or eachBatch",
    aiokafka: "await send_and_wait(), and do not commit after it raises",
    "kafka-python": "call get() on each send, since flush() reports no error",
    "franz-go": "check ProduceSync(...).FirstErr(), or the error in each promise",
    sarama: "check the error of SendMessage, or read the Errors channel before MarkMessage",
    "kafka-go": "leave Async off, and check the error of WriteMessages",
  },
  "acks-all": {
    rule: "Write with acks=all, so that an output outlives its leader.",
    librdkafka: "remove the acks setting, whose default is all",
    "the Java client": "set acks=all, or spring.kafka.producer.acks=all",
    kafkajs: "give send() acks: -1, which is its default",
    aiokafka: 'give the producer acks="all"',
    "kafka-python": 'give the producer acks="all"',
    "franz-go": "use RequiredAcks(AllISRAcks())",
    sarama: "set Producer.RequiredAcks to WaitForAll",
    "kafka-go": "set the Writer's RequiredAcks to RequireAll",
  },
  "durable-topic": {
    rule: "The service is not at fault. Give the topic a higher min.insync.replicas, and turn unclean election off.",
  },
  rewind: {
    rule: "Commit offsets only inside the transaction. After an abort, seek back to the last commit or exit, since the consumer's position has moved on.",
    librdkafka: "call seek() for each partition with what committed() returns, after abort_transaction()",
    "the Java client": "call seek() for each partition with what committed() returns, after abortTransaction()",
    "franz-go": "use GroupTransactSession, which goes back by itself",
  },
  "mend-sequences": {
    rule: "The client library gave two writes one sequence number. Upgrade it, or turn its idempotence off.",
    kafkajs:
      "leave idempotent off: before 2.0.0 concurrent sends share a number, and from then on a failed send hands its number to the next",
    "franz-go": "use 1.20.7 or later",
  },
  "start-earliest": {
    rule: "Set auto.offset.reset=earliest, so that a partition without a usable offset is read from its start.",
    kafkajs: "subscribe with fromBeginning: true",
    sarama: "set Consumer.Offsets.Initial to OffsetOldest",
  },
  "declare-topic": {
    rule: "If that topic is for dead letters and someone looks after it, name it with --dead-letter, or deadLetter in a drill. Otherwise retry the write, or exit.",
  },
  "skip-nothing": {
    rule: "Look for a path that drops a record, such as a caught error or a buffer that is cleared, and let it stop the commit.",
  },
  transactions: {
    rule: "Commit each offset in the transaction that holds its outputs, or let the outputs' readers drop repeats.",
    kafkajs: "call sendOffsets, and give each input partition a transactionalId of its own, or nothing fences a zombie",
    librdkafka: "give send_offsets_to_transaction the consumer's group metadata, and set enable.auto.commit=false",
    "the Java client": "give sendOffsetsToTransaction the consumer's groupMetadata(), and set enable.auto.commit=false",
    "Kafka Streams": "set processing.guarantee=exactly_once_v2",
    "franz-go": "use GroupTransactSession",
  },
  "bear-repeats": { rule: "No transaction can hold a printed line. Let whatever reads the lines drop repeats." },
  idempotence: {
    rule: "Make the producer idempotent, and leave retries to it, so that the broker drops a write that it already has.",
    librdkafka: "set enable.idempotence=true",
    "the Java client": "leave enable.idempotence=true and acks=all",
    aiokafka: "set enable_idempotence=True",
    sarama: "set Producer.Idempotent",
  },
  "one-at-a-time": {
    rule: "Let one worker handle all the records of a key, finish or retry each write before the next, and keep the key on the output.",
    librdkafka: "also set enable.idempotence=true, or its own retries can change the order",
  },
} satisfies Record<string, Advice>;

type AdviceName = keyof typeof ADVICE;

/** For each kind of destination, the advice for a commit that came too early, and the advice for work done twice. */
const BY_DESTINATION = {
  topic: ["commit-last", "transactions"],
  store: ["save-first", "upsert"],
  api: ["save-first", "idempotency-key"],
  lines: ["print-first", "bear-repeats"],
} as const;

export function adviceNameOf(cause: MissCause | HandledTwiceCause | DisorderCause): AdviceName {
  const [early, repeated] = BY_DESTINATION[kindOfDestination(cause.destination)];
  switch (cause.kind) {
    case "committed-early":
      return cause.during ?? early;
    case "committed-anyway":
      return early;
    case "dropped-in-rebalance":
      return "keep-work";
    case "error-ignored":
      return "heed-errors";
    case "key-reused":
      return "idempotency-key";
    case "write-refused":
      return "check-writes";
    case "output-lost":
      return cause.acks === ACKS_ALL ? "durable-topic" : "acks-all";
    case "output-aborted":
      return "rewind";
    case "dropped-as-duplicate":
      return "mend-sequences";
    case "no-commit-to-resume":
    case "offset-reset":
      return "start-earliest";
    case "undeclared-topic":
      return "declare-topic";
    case "passed-over":
      return "skip-nothing";
    case "resent":
      return "idempotence";
    case "overtook":
      return "one-at-a-time";
    default:
      return repeated;
  }
}

export function advise(cause: MissCause | HandledTwiceCause | DisorderCause, client: Client | undefined): string {
  const advice: Advice = ADVICE[adviceNameOf(cause)];
  return client && advice[client] ? `${advice.rule} With ${client}, ${advice[client]}.` : advice.rule;
}
