import { Consumer, describeTruncation, type ConsumerRecord, type GroupDescription } from "@tidemark/client";
import { consumerConfigs, INT_MAX, resolveConfig } from "@tidemark/metadata";
import { sleep } from "@tidemark/runtime";
import { checkWholeNumber, parseSettings } from "../../arguments/values.ts";
import { checkPartition, checkTopic, withAdmin } from "../../clients/admin.ts";
import { findTarget } from "../../clients/target.ts";
import { stopOnSignal } from "../../signals.ts";
import type { ConsumeArguments } from "./command.ts";

const POLL_MS = 100;
// With --exit-at-end, the end offsets are read again after this many polls in a row have brought nothing.
const EMPTY_POLLS_BEFORE_DOUBT = 20;
const NEWLINE = Buffer.from("\n");
const NULL = Buffer.from("null");
// Kafka's own time-outs would let a paused leader or a killed member keep the user waiting for most of a minute.
const SHORT_TIMEOUT_MS = 10_000;

function toJson({ key, value, headers, ...place }: ConsumerRecord): string {
  const text = (data: Buffer | null): string | null => data?.toString() ?? null;
  const textHeaders = headers.map((header) => ({ key: header.key, value: text(header.value) }));
  return `${JSON.stringify({ ...place, key: text(key), value: text(value), headers: textHeaders })}\n`;
}

/** Resolves once standard output has taken the records, so that a group never commits what was not printed. */
function print(records: ConsumerRecord[], json: boolean): Promise<void> {
  const output = json
    ? records.map(toJson).join("")
    : Buffer.concat(records.flatMap(({ value }) => [value ?? NULL, NEWLINE]));
  return new Promise((resolve) => process.stdout.write(output, (error) => error ?? resolve()));
}

export async function run(argv: ConsumeArguments): Promise<void> {
  const { topic, partition, group } = argv;
  const settings = parseSettings(consumerConfigs, [
    ...(argv.set ?? []),
    ...(group === undefined ? [] : [`group.id=${group}`]),
    ...(argv.fromBeginning ? ["auto.offset.reset=earliest"] : []),
  ]);
  checkTopic(topic);
  if (partition !== undefined) checkWholeNumber("partition", partition, [0, INT_MAX]);
  let left = checkWholeNumber("max-messages", argv.maxMessages ?? Number.MAX_SAFE_INTEGER, [
    1,
    Number.MAX_SAFE_INTEGER,
  ]);
  const target = await findTarget(argv, consumerConfigs);
  const { env, bootstrapServers } = target;
  await withAdmin(target, async (admin) => checkPartition((await admin.describeTopics([topic]))[0]!, partition));
  const config = resolveConfig(consumerConfigs, target.settings, settings);
  const findEnds = async (): Promise<Map<number, number>> => {
    const only = partition === undefined ? undefined : [partition];
    const offsets = await withAdmin(target, (admin) =>
      admin.listOffsets(topic, "latest", only, config["isolation.level"]),
    );
    return new Map(offsets.map((one) => [one.partition, one.offset]));
  };
  const ends = argv.exitAtEnd ? await findEnds() : undefined;

  const consumer = new Consumer(env, {
    bootstrapServers,
    ...(partition === undefined ? { topics: [topic] } : { partitions: [{ topic, partition }] }),
    "request.timeout.ms": SHORT_TIMEOUT_MS,
    ...(config["group.protocol"] === "classic" && { "session.timeout.ms": SHORT_TIMEOUT_MS }),
    "allow.auto.create.topics": false,
    ...target.settings,
    ...settings,
    onTruncation: (truncation) => console.error(describeTruncation(truncation)),
  });
  const isAtEnd = async (): Promise<boolean> => {
    const positions = ends && consumer.positions();
    if (!positions?.every((one) => one.offset >= (ends!.get(one.partition) ?? 0))) return false;
    if (config["group.protocol"] === "classic" || config["group.id"] === "" || partition !== undefined) return true;
    // Under the consumer protocol a member gets its partitions bit by bit. Only the coordinator knows if more come.
    const [{ state, members }] = (await withAdmin(target, (admin) => admin.describeGroups([config["group.id"]]))) as [
      GroupDescription,
    ];
    const own = members.find(({ memberId }) => memberId === consumer.groupMetadata().memberId);
    return state === "Stable" && own?.assignment.length === positions.length;
  };

  let printing = Promise.resolve();
  let stopped = false;
  let emptyPolls = 0;
  stopOnSignal(async () => {
    stopped = true;
    // Output that nobody reads, or a dead coordinator, must not keep Ctrl-C from working.
    await Promise.race([printing.then(() => consumer.close()), sleep(env.clock, 3000)]);
  });
  while (!stopped && left > 0 && !(await isAtEnd())) {
    const records = await consumer.poll(ends ? POLL_MS : Infinity);
    for (const unwanted of records.splice(left).reverse()) consumer.seek(unwanted, unwanted.offset);
    left -= records.length;
    if (records.length > 0) await (printing = print(records, argv.json));
    emptyPolls = records.length > 0 ? 0 : emptyPolls + 1;
    if (!ends || emptyPolls % EMPTY_POLLS_BEFORE_DOUBT !== EMPTY_POLLS_BEFORE_DOUBT - 1) continue;
    // An unclean election can shorten the log, and the end offset that was read at the start may then never come.
    for (const [index, end] of await findEnds()) ends.set(index, Math.min(end, ends.get(index) ?? 0));
  }
  await consumer.close();
}
