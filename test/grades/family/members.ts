// A family of services that are made from switches, each with the grade that its switches deserve.

export interface Switches {
  /**
   * When an offset is committed: `after` the write is acknowledged; by a 5 s timer, once it was `stored` after the
   * write; `before` the work; by the client's timer, once it was `polled`; or with the write begun but `unawaited`.
   */
  commit: "after" | "stored" | "before" | "polled" | "unawaited";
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
  /** `commits-fetched` drops unfinished work on a revocation, and commits its position. */
  rebalance: "safe" | "commits-fetched";
  /** `commits-fetched` does the same on SIGTERM. */
  shutdown: "safe" | "commits-fetched";
  /** `plain` has acks=all without idempotence. */
  producer: "idempotent" | "plain" | "acks-1";
  /** Whether each token is also written to `audit`, and whether that write is checked. */
  audit: "off" | "awaited" | "unchecked";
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
  commit: { before: "after", polled: "stored", unawaited: "after" },
  // The service commits past a refused write, and leaves the record nowhere that the grade knows of.
  failed: { skip: "exit", "give-up": "retry", "careless-dead-letter": "dead-letter", undeclared: "dead-letter" },
  // Writes succeed and fail apart from each other, so a later one says nothing of an earlier one.
  work: { "last-only": "batch", "hasty-pool": "pool" },
  // An abort does not move the consumer, so the next transaction commits past the aborted records.
  transactions: { "no-rewind": "on" },
  // The position lies past records that were fetched and then dropped.
  rebalance: { "commits-fetched": "safe" },
  shutdown: { "commits-fetched": "safe" },
  // A leader can acknowledge a write and die before any follower has it.
  producer: { "acks-1": "plain" },
  // The second output can fail or be late while the first lets the commit through.
  audit: { unchecked: "awaited" },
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
 *
 * A record can be repeated unless one of two things prevents it:
 *
 * - Its offset is in the transaction of its output. Both then count or neither does, and the group's generation fences
 *   a zombie. That holds without a rewind too, since an aborted output is never seen.
 * - Its offset is committed before the work, so it is never read again, and it is written only once. That takes an
 *   idempotent producer, since any other resends a write whose answer was lost. It also takes a service that writes no
 *   second time by itself, since a write that failed may have been appended.
 *
 * In every other service the output can land while the commit has not, and after a crash the record is handled again.
 */
export function deserved(switches: Switches): Guarantee {
  const { commit, failed, producer, transactions } = switches;
  const misses = remedies(switches).length > 0;
  const isAtomic = transactions === "on" || transactions === "no-rewind";
  const writesOnce = producer === "idempotent" && (failed === "exit" || failed === "halt" || failed === "skip");
  if (isAtomic || (commit === "before" && writesOnce)) return misses ? "at-most-once" : "exactly-once";
  return misses ? "none" : "at-least-once";
}

/** The switches with the flaw that loses records set right. Those of a member that loses none come back unchanged. */
export function mend(switches: Switches): Switches {
  return { ...switches, ...Object.fromEntries(remedies(switches)) };
}

const DEFAULTS: Switches = {
  commit: "after",
  failed: "exit",
  work: "serial",
  transactions: "off",
  rebalance: "safe",
  shutdown: "safe",
  producer: "idempotent",
  audit: "off",
};

const LIBRARIES = {
  "confluent-kafka": { run: ".cache/examples/python/bin/python test/grades/family/service.py", defaults: DEFAULTS },
  kafkajs: { run: "node test/grades/family/service.mjs", defaults: { ...DEFAULTS, producer: "plain" } },
} satisfies Record<Library, { run: string; defaults: Switches }>;

function member(library: Library, changes: Partial<Switches>): Member {
  const { run, defaults } = LIBRARIES[library];
  const switches = { ...defaults, ...changes };
  const words = Object.entries(changes).map(([name, value]) => `${name}=${value}`);
  // librdkafka puts a burst of keyless writes in one request, where all share the fate of the last. Keys part them.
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
];
