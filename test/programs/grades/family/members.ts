// A family of services that are made from switches, each with the grade that its switches deserve.

export interface Switches {
  /**
   * When the service commits an offset:
   * - `after`: once the write is acknowledged.
   * - `stored`: on a 5 s timer, having stored the offset after the write.
   * - `before`: before the work.
   * - `polled`: on the client's timer, once the record has been polled.
   * - `unawaited`: with the write begun but not yet acknowledged.
   * - `stored-early`: on the timer, having stored the offset after the INSERT but before the database's COMMIT.
   */
  commit: "after" | "stored" | "before" | "polled" | "unawaited" | "stored-early";
  /**
   * What follows a write that fails for good. `halt` stays alive and ceases to consume, and `give-up` skips after three
   * tries. `dead-letter` writes to `orders-dead` and exits if that fails, which `careless-dead-letter` never learns.
   * `undeclared` is `dead-letter`, but the grade is not told. An abort is followed only by `exit` or `retry`.
   */
  failed: "exit" | "retry" | "dead-letter" | "halt" | "skip" | "give-up" | "careless-dead-letter" | "undeclared";
  /**
   * A `batch` writes a whole poll at once and checks every result, and `last-only` checks the last. A `pool` of workers
   * commits up to its lowest unfinished offset, and a `hasty-pool` commits its highest finished one.
   */
  work: "serial" | "batch" | "last-only" | "pool" | "hasty-pool";
  /** `offsets-outside` commits the offsets after the transaction. `no-rewind` goes on after an abort. */
  transactions: "off" | "on" | "offsets-outside" | "no-rewind";
  /** The service's `group.protocol`. kafkajs has only the classic one. */
  protocol: "classic" | "consumer";
  /**
   * On a revocation the service drops the unfinished work of those partitions. `commits-fetched` then commits its
   * position. `drops-all` drops the work of all its partitions, which is the same as `safe` under the classic protocol.
   */
  rebalance: "safe" | "commits-fetched" | "drops-all";
  /** With `commits-fetched`, the service drops its unfinished work on SIGTERM, and commits its position. */
  shutdown: "safe" | "commits-fetched";
  /** `plain` has acks=all without idempotence. */
  producer: "idempotent" | "plain" | "acks-1";
  /** Whether each token is also written to `audit`, and whether that write is checked. */
  audit: "off" | "awaited" | "unchecked";
  /**
   * Where the work goes: the topic `invoices`, $DATABASE_URL, $SQLITE_FILE, or the API at $PAYMENTS. A save to any but
   * the topic blocks its worker, is in no Kafka transaction, and counts as a write for `commit` and `failed`.
   */
  to: "topic" | "postgres" | "sqlite" | "api" | "postgres-and-topic";
  /**
   * A `plain` save is an INSERT or a POST. A database can take an `upsert`, and the API an `idempotency-key` or `put`.
   * `with-offset` puts the order's offset, which is unique, in the transaction of a plain INSERT, and resumes from the
   * highest one on assignment. It needs PostgreSQL, `sql=transaction` and serial work. `look-first` inserts unless a
   * SELECT finds the row, and `mark-first` unless an earlier statement has noted the order in another table.
   */
  save: "plain" | "upsert" | "idempotency-key" | "put" | "with-offset" | "look-first" | "mark-first";
  /**
   * Which errors of a save the service ignores, so that `failed` never applies: all of them (`swallowed`), those of the
   * database's COMMIT, those that the API tells by its status, or a refused connection. Errors of a topic are not
   * affected.
   */
  errors: "checked" | "swallowed" | "commit-swallowed" | "status-ignored" | "outage-swallowed";
  /** A `transaction` sends BEGIN, INSERT and COMMIT to PostgreSQL one after another. */
  sql: "autocommit" | "transaction";
  /** A thread's connection is `kept` until it fails, or there is a new one for `each` save. */
  connection: "kept" | "each";
  /** With TLS to PostgreSQL, a proxy cannot see the tokens. */
  tls: "off" | "on";
}

export type Guarantee = "exactly-once" | "at-least-once" | "at-most-once" | "none";
export type Library = "confluent-kafka" | "kafkajs";

export interface Member {
  name: string;
  library: Library;
  /** Every switch is here, defaults included. */
  switches: Switches;
  /** The /bin/sh command that runs the service from the root of the repository. */
  command: string;
  /** Further arguments for `grade`. */
  options: string[];
}

/** Each value that loses records, with the value that advice would put in its place. */
const FLAWS: { [Name in keyof Switches]: Partial<Record<Switches[Name], Switches[Name]>> } = {
  // The commit can land while the write has not, and a crash then leaves nobody to write it.
  commit: { before: "after", polled: "stored", unawaited: "after", "stored-early": "stored" },
  // The service commits past a refused write, and leaves the record nowhere that the grade knows of.
  failed: { skip: "exit", "give-up": "retry", "careless-dead-letter": "dead-letter", undeclared: "dead-letter" },
  // Writes succeed and fail apart from each other, so a later one says nothing of an earlier one.
  work: { "last-only": "batch", "hasty-pool": "pool" },
  // An abort does not move the consumer, so the next transaction commits past the aborted records.
  transactions: { "no-rewind": "on" },
  // The position lies past records that were fetched and then dropped. A partition that is kept is not read again.
  rebalance: { "commits-fetched": "safe", "drops-all": "safe" },
  shutdown: { "commits-fetched": "safe" },
  // A leader can acknowledge a write and die before any follower has it.
  producer: { "acks-1": "plain" },
  // The second output can fail or be late while the first lets the commit through.
  audit: { unchecked: "awaited" },
  // A save that failed is taken for one that succeeded, and the commit passes it.
  errors: {
    swallowed: "checked",
    "commit-swallowed": "checked",
    "status-ignored": "checked",
    "outage-swallowed": "checked",
  },
  // A record that was marked and then not saved is passed over when it comes again.
  save: { "mark-first": "upsert" },
  // These change how a record is read or saved, and never whether the commit waits for that.
  protocol: {},
  to: {},
  sql: {},
  connection: {},
  tls: {},
};

/** The switches that lose records, each with its right value. */
function remedies(switches: Switches): [string, string][] {
  return Object.entries(switches).flatMap(([name, value]): [string, string][] => {
    const right = (FLAWS[name as keyof Switches] as Record<string, string | undefined>)[value];
    return right === undefined ? [] : [[name, right]];
  });
}

/**
 * The guarantee that Kafka leaves to a service with these switches. It comes from reasoning alone, never from a run.
 *
 * A record is missed if and only if a commit can pass it while its output is not safely stored. Each value in `FLAWS`
 * allows that. Without one, every commit follows an acks=all acknowledgement of all that it passes, in the output or in
 * a declared dead-letter topic, or is atomic with those writes. Exiting, halting and retrying only delay the commit.
 * A database's answer to the statement that commits, and the API's 200, are such acknowledgements too.
 *
 * A record can be repeated in a topic unless one of two things prevents it:
 *
 * - Its offset is in the transaction of its output. Both then count or neither does, and the group's generation fences
 *   a zombie. That holds without a rewind too, since an aborted output is never seen.
 * - Its offset is committed before the work, so it is never read again, and it is written only once. That takes an
 *   idempotent producer, since any other resends a write whose answer was lost. It also takes a service that writes no
 *   second time by itself, since a write that failed may have been appended.
 *
 * It can be repeated in a database or at the API unless one of these does:
 *
 * - The save is idempotent. So is `with-offset`, since a second save of an offset is rolled back with its row, whether
 *   it comes from a zombie or follows a lost answer to COMMIT. `look-first` is not: two saves can both look before
 *   either has inserted.
 * - Its offset is committed before the work, and the save is tried only once. No client resends a save by itself, but
 *   one that failed may have been carried out.
 *
 * In every other service the output can land while the commit has not, and after a crash the record is handled again.
 */
export function deserved(switches: Switches): Guarantee {
  const { commit, errors, failed, producer, save, to, transactions } = switches;
  const misses = remedies(switches).length > 0;
  const isAtomic = transactions === "on" || transactions === "no-rewind";
  const triesOnce = failed === "exit" || failed === "halt" || failed === "skip";
  const writesOnce = isAtomic || (commit === "before" && producer === "idempotent" && triesOnce);
  const savesOnce =
    !["plain", "look-first"].includes(save) || (commit === "before" && (triesOnce || errors === "swallowed"));
  const repeats = (to.endsWith("topic") && !writesOnce) || (to !== "topic" && !savesOnce);
  if (!repeats) return misses ? "at-most-once" : "exactly-once";
  return misses ? "none" : "at-least-once";
}

/** Returns the switches with each flaw corrected. The switches of a member that loses no record come back unchanged. */
export function mend(switches: Switches): Switches {
  return { ...switches, ...Object.fromEntries(remedies(switches)) };
}

/** Whether the member writes the topic `invoices`. */
export const writesTopic = ({ switches }: Member): boolean => switches.to.endsWith("topic");

/** Whether the member calls the API whose base URL is in $PAYMENTS. */
export const callsApi = ({ switches }: Member): boolean => switches.to === "api";

/** The member's database, which it finds in $DATABASE_URL or $SQLITE_FILE. */
export function storeOf({ switches: { to } }: Member): "postgres" | "sqlite" | undefined {
  if (to === "sqlite") return to;
  return to.startsWith("postgres") ? "postgres" : undefined;
}

/** The SQL that makes the tables of a member with a store. Tables differ, so each member needs its own database. */
export function schemaOf({ switches: { save, to } }: Member): string {
  const offsets = "offsets (kafka_partition int, kafka_offset bigint, primary key (kafka_partition, kafka_offset))";
  return [
    // With a write-ahead log, reading the rows does not wait for the writers.
    ...(to === "sqlite" ? ["pragma journal_mode = wal"] : []),
    `create table invoices (order_id text ${save === "upsert" ? "primary key" : "not null"})`,
    ...(save === "with-offset" ? [`create table ${offsets}`] : []),
    ...(save === "mark-first" ? ["create table seen (order_id text primary key)"] : []),
  ].join("; ");
}

/** The query that prints one line for each row, in either store. */
export const SELECT_ROWS = "select order_id from invoices";

/** The SQL for `--reset`, if the member remembers offsets. */
export const resetOf = ({ switches }: Member): string | undefined =>
  switches.save === "with-offset" ? "delete from offsets" : undefined;

const DEFAULTS: Switches = {
  commit: "after",
  failed: "exit",
  work: "serial",
  transactions: "off",
  protocol: "classic",
  rebalance: "safe",
  shutdown: "safe",
  producer: "idempotent",
  audit: "off",
  to: "topic",
  save: "plain",
  errors: "checked",
  sql: "autocommit",
  connection: "kept",
  tls: "off",
};

const LIBRARIES = {
  "confluent-kafka": {
    run: ".cache/examples/python/bin/python test/programs/grades/family/service.py",
    defaults: DEFAULTS,
  },
  kafkajs: { run: "node test/programs/grades/family/service.mjs", defaults: { ...DEFAULTS, producer: "plain" } },
} satisfies Record<Library, { run: string; defaults: Switches }>;

function member(library: Library, changes: Partial<Switches>): Member {
  const { run, defaults } = LIBRARIES[library];
  const switches = { ...defaults, ...changes };
  const words = Object.entries(changes).map(([name, value]) => `${name}=${value}`);
  // librdkafka puts a burst of writes without keys into one batch, so they all succeed or fail with the last. Keys
  // spread them over the partitions.
  const needsKeys = library === "confluent-kafka" && ["batch", "last-only"].includes(switches.work);
  return {
    name: `${library} ${words.join(" ") || "defaults"}`,
    library,
    switches,
    command: [run, ...words].join(" "),
    options: [
      ...(switches.failed.endsWith("dead-letter") ? ["--dead-letter", "orders-dead"] : []),
      ...(needsKeys ? ["--key", "customer-{id}"] : []),
    ],
  };
}

const CONFLUENT_KAFKA: Partial<Switches>[] = [
  // These lose nothing.
  {},
  { commit: "stored" },
  { failed: "dead-letter" },
  { failed: "halt" },
  { work: "batch" },
  { work: "pool", failed: "retry" },
  { producer: "plain" },
  { audit: "awaited" },
  { transactions: "on" },
  { transactions: "on", work: "batch", failed: "retry" },
  { transactions: "offsets-outside", work: "batch" },
  { protocol: "consumer", commit: "stored" },
  { protocol: "consumer", work: "pool", failed: "retry" },
  { protocol: "consumer", transactions: "on" },
  // Each of these has one flaw that loses records.
  { commit: "before" },
  { commit: "polled" },
  { commit: "unawaited" },
  { failed: "skip" },
  { failed: "careless-dead-letter" },
  { work: "last-only" },
  { work: "hasty-pool", failed: "retry" },
  { producer: "acks-1" },
  { audit: "unchecked" },
  { transactions: "no-rewind", work: "batch", failed: "retry" },
  // Only a pool has unfinished records between two polls, which is when this service learns of either event.
  { rebalance: "commits-fetched", work: "pool", failed: "retry" },
  { shutdown: "commits-fetched", work: "pool", failed: "retry" },
  { protocol: "consumer", commit: "polled" },
  { protocol: "consumer", rebalance: "commits-fetched", work: "pool", failed: "retry" },
  { protocol: "consumer", rebalance: "drops-all", work: "pool", failed: "retry" },
];

// No member has an upsert in an explicit transaction, where a frozen instance would keep its successor from the row.
// A server may close an idle HTTP connection at any time, so only a member that tries again keeps one to the API.
const BEYOND_KAFKA: Partial<Switches>[] = [
  // These lose nothing.
  { to: "postgres", failed: "retry" },
  { to: "postgres", sql: "transaction", commit: "stored" },
  { to: "postgres", sql: "transaction", tls: "on" },
  { to: "postgres", save: "upsert", connection: "each", work: "pool", commit: "stored" },
  { to: "postgres", save: "upsert", tls: "on", work: "pool", failed: "retry" },
  { to: "postgres", connection: "each", failed: "dead-letter" },
  { to: "postgres", save: "with-offset", sql: "transaction", failed: "retry" },
  { to: "postgres-and-topic", save: "upsert" },
  { to: "postgres", save: "upsert" },
  { to: "postgres", save: "look-first", sql: "transaction", tls: "on" },
  { to: "sqlite" },
  { to: "sqlite", save: "upsert", work: "pool", commit: "stored" },
  { to: "api", connection: "each", failed: "retry" },
  { to: "api", save: "idempotency-key", failed: "retry" },
  { to: "api", save: "put", connection: "each" },
  // Each of these has one flaw that loses records.
  { to: "postgres", sql: "transaction", commit: "stored", failed: "skip" },
  { to: "postgres", sql: "transaction", commit: "stored-early" },
  { to: "postgres", sql: "transaction", tls: "on", errors: "commit-swallowed" },
  { to: "postgres", save: "upsert", connection: "each", work: "pool", commit: "polled" },
  { to: "postgres", save: "upsert", tls: "on", work: "hasty-pool", failed: "retry" },
  { to: "postgres-and-topic", save: "upsert", errors: "swallowed" },
  { to: "sqlite", commit: "before" },
  { to: "sqlite", save: "upsert", work: "pool", commit: "polled" },
  { to: "api", save: "put", connection: "each", failed: "skip" },
  { to: "api", connection: "each", failed: "retry", errors: "status-ignored" },
  { to: "api", save: "idempotency-key", failed: "give-up" },
  { to: "api", connection: "each", failed: "retry", errors: "outage-swallowed" },
  { to: "postgres", save: "mark-first" },
  // These two never read a record again, so only a lost answer can make them repeat one.
  { to: "postgres", failed: "retry", commit: "before" },
  { to: "api", connection: "each", failed: "retry", commit: "before" },
];

const KAFKAJS: Partial<Switches>[] = [
  // These lose nothing.
  {},
  { commit: "stored" },
  { failed: "retry" },
  { failed: "dead-letter" },
  { failed: "halt" },
  { work: "batch" },
  { work: "batch", failed: "dead-letter" },
  { work: "batch", failed: "retry", commit: "stored" },
  { work: "pool", failed: "retry" },
  { work: "pool", commit: "stored" },
  // Each of these has one flaw that loses records.
  { commit: "before" },
  { commit: "unawaited" },
  { failed: "skip" },
  { failed: "give-up" },
  { failed: "careless-dead-letter" },
  { failed: "undeclared" },
  { work: "last-only" },
  { work: "hasty-pool", failed: "retry" },
  { producer: "acks-1" },
  // kafkajs hands over a whole batch, so even serial work has fetched records that are unfinished.
  { rebalance: "commits-fetched" },
  { shutdown: "commits-fetched" },
];

export const MEMBERS: Member[] = [
  ...CONFLUENT_KAFKA.map((changes) => member("confluent-kafka", changes)),
  ...KAFKAJS.map((changes) => member("kafkajs", changes)),
  ...BEYOND_KAFKA.map((changes) => member("confluent-kafka", changes)),
];
