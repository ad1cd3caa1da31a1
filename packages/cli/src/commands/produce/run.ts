import { KafkaError, Producer, resolveProducerConfig, TransactionError } from "@tidemark/client";
import type { ProduceError, ProducerRecord } from "@tidemark/client";
import { INT_MAX, producerConfigs, type Settings } from "@tidemark/metadata";
import { counted } from "@tidemark/wording";
import { checkWholeNumber, parseSettings } from "../../arguments/values.ts";
import { checkPartition, checkTopic, withAdmin } from "../../clients/admin.ts";
import { findTarget } from "../../clients/target.ts";
import type { ProduceArguments } from "./command.ts";
import { readLines } from "./lines.ts";

// buffer.memory limits only bytes. Without this limit, millions of short lines could wait, each with a promise.
const MAX_UNANSWERED = 50_000;

/**
 * Gives a record 20 s and not Kafka's two minutes, since a person is waiting. A time-out that the user has set stays,
 * and the others are fitted to it.
 */
function withShortTimeouts(settings: Settings): Settings {
  const lingerMs = Number(settings["linger.ms"] ?? 0);
  const roomMs = Number(settings["delivery.timeout.ms"] ?? Infinity) - lingerMs;
  const requestMs = Number(settings["request.timeout.ms"] ?? Math.max(1, Math.min(10_000, roomMs)));
  const deliveryMs = Math.min(Math.max(20_000, requestMs + lingerMs), INT_MAX);
  return {
    "request.timeout.ms": `${requestMs}`,
    "delivery.timeout.ms": `${deliveryMs}`,
    "max.block.ms": `${deliveryMs}`,
    ...settings,
  };
}

function toRecord({ topic, partition, keySeparator }: ProduceArguments, line: Buffer): ProducerRecord {
  const at = keySeparator === undefined ? -1 : line.indexOf(keySeparator);
  if (at < 0) return { topic, partition, value: line };
  return { topic, partition, key: line.subarray(0, at), value: line.subarray(at + Buffer.byteLength(keySeparator!)) };
}

async function endTransaction(producer: Producer): Promise<void> {
  try {
    await producer.commitTransaction();
    console.error("The transaction is committed.");
  } catch (error) {
    if (!(error instanceof TransactionError && error.next === "abort")) throw error;
    await producer.abortTransaction();
    console.error("The transaction is aborted, so a read_committed consumer gets none of its records.");
    process.exitCode = 1;
  }
}

export async function run(argv: ProduceArguments): Promise<void> {
  const pairs = [...(argv.set ?? []), ...(argv.acks === undefined ? [] : [`acks=${argv.acks}`])];
  const given = parseSettings(producerConfigs, pairs);
  // Check the settings now if no file can add to them, so that a mistake is reported even when no cluster runs.
  if (argv.commandConfig === undefined) resolveProducerConfig(withShortTimeouts(given));
  checkTopic(argv.topic);
  if (argv.partition !== undefined) checkWholeNumber("partition", argv.partition, [0, INT_MAX]);
  const target = await findTarget(argv, producerConfigs);
  const { env, bootstrapServers } = target;
  const settings = withShortTimeouts({ ...target.settings, ...given });
  const config = resolveProducerConfig(settings);
  await withAdmin(target, async (admin) => {
    try {
      checkPartition((await admin.describeTopics([argv.topic]))[0]!, argv.partition);
    } catch (error) {
      if (!(error instanceof KafkaError && error.code === "UNKNOWN_TOPIC_OR_PARTITION")) throw error;
      console.error(`Topic ${argv.topic} does not exist yet. The brokers may create it, with their defaults.`);
    }
  });

  const totals = { sent: 0, acked: 0, refused: 0, unknown: 0 };
  const mentioned = new Set<string>();
  const isNews = (what: string): boolean => mentioned.size < mentioned.add(what).size;
  const onAttemptError = (code: string): void => {
    if (config.retries > 0 && isNews(code)) console.error(`An attempt to write ended in ${code}.`);
  };
  // A file is read far faster than a throttled cluster takes records. Without excuseQueueing, the file's last lines
  // would time out while they wait in the queue.
  const producer = new Producer(env, { bootstrapServers, ...settings, onAttemptError, excuseQueueing: true });
  const { isTTY } = process.stdin;
  const countAck = (): number => totals.acked++;
  const send = (line: Buffer): void => {
    const number = ++totals.sent;
    producer.send(toRecord(argv, line)).then(countAck, (error: ProduceError) => {
      totals[error.mayHaveBeenWritten ? "unknown" : "refused"]++;
      if (isNews(error.message) || isTTY) console.error(`Line ${number}: ${error.message}`);
    });
  };

  let emptyLines = 0;
  // With a transactional.id, the whole input is one transaction.
  const isTransactional = config["transactional.id"] !== "";
  try {
    if (isTransactional) await producer.initTransactions().then(() => producer.beginTransaction());
    for await (const lines of readLines(process.stdin, config["max.request.size"])) {
      // Piped input stops at the first failure, since each further line would only time out. Typed input goes on, since
      // the user can repair the cluster and try again.
      if (!isTTY && totals.refused + totals.unknown > 0 && lines.length > 0) {
        console.error(`Stopped after line ${totals.sent}.`);
        break;
      }
      for (const line of lines) {
        if (line.length === 0) emptyLines++;
        send(line);
      }
      await (totals.sent - totals.acked - totals.refused - totals.unknown > MAX_UNANSWERED
        ? producer.flush()
        : producer.ready());
    }
    if (isTransactional) await endTransaction(producer);
  } finally {
    await producer.close();
    const { sent, acked, refused, unknown } = totals;
    const done =
      config.acks === "0" ? "sent, with no acknowledgement asked for" : `acknowledged with acks=${config.acks}`;
    const empty = emptyLines > 0 ? ` The input had ${counted(emptyLines, "empty line")}, sent as empty records.` : "";
    const failed = acked < sent ? `; ${refused} certainly not written; ${unknown} may have been` : "";
    if (argv.json) console.log(JSON.stringify(totals));
    else if (sent > 0) console.error(`${counted(acked, "record")} ${done}${failed}.${empty}`);
    if (acked < sent) process.exitCode = 1;
  }
}
