// Works out why a group really skipped or repeated a record. It watches the members' cursors, their connections and the
// brokers' memory, and uses no event that a broker or a consumer reports.
import { Connection, Consumer } from "@tidemark/client";
import { GroupReads } from "@tidemark/ledger";
import { ListOffsets, OffsetCommit } from "@tidemark/protocol";
import { tap } from "../support/tap.ts";
import { numberOf } from "../support/witness.ts";
import { current } from "./current.ts";

const isTapped = new Set();

function tapOnce(object, name, listen) {
  const owner = Object.getPrototypeOf(object);
  if (isTapped.has(owner[name])) return;
  tap(owner, name, listen);
  isTapped.add(owner[name]);
}

tap(Connection.prototype, "request", (asked, [api, request], connection) => {
  const truth = current.run?.group;
  if (!truth || !connection.clientId.startsWith("drill.member-")) return asked;
  const hear = (answer) => {
    if (api === ListOffsets) truth.lastAsked = { address: connection.name, partitions: request.topics[0].partitions };
    if (api !== OffsetCommit || answer.topics[0].partitions.some(({ errorCode }) => errorCode)) return;
    for (const { index, offset } of request.topics[0].partitions) truth.noteCommit(index, { offset, isExpired: false });
  };
  asked.then(hear, () => {});
  return asked;
});

tap(Consumer.prototype, "addCursor", (result, [{ topic, partition }], consumer) => {
  current.run?.group?.follow(consumer, consumer.fetcher.cursors.get(`${topic}-${partition}`));
  return result;
});

tap(Consumer.prototype, "poll", async (polled, _args, consumer) => {
  const records = await polled;
  for (const record of records) current.run?.group?.hand(consumer, record);
  return records;
});

// The drill is the application here, so only it knows when it is done with a record.
tap(GroupReads.prototype, "note", (result, [, , record]) => (current.run?.group?.read(record), result));

export class GroupTruth {
  /** Each placing of a cursor, in order: { witness, how, to, reached, commit }. A reset also notes the log. */
  moves = [];
  /** Each time that a member finished with a record, in order. */
  readings = [];
  /** The last commit that was acknowledged or that expired, keyed by the partition's witness. */
  #commits = new Map();
  /** The members' last ListOffsets request that was answered, which is how a reset finds its offset. */
  lastAsked;
  #cursors = new Map();
  #handed = new Map();
  /** The copies that a leader has dropped for a DeleteRecords request. */
  #deleted = new Set();

  /** `lives` has a list of witnesses, one for each partition, for each time that the topic was created. */
  constructor(cluster, lives) {
    Object.assign(this, { cluster, lives });
  }

  /** Runs after each step of the simulation, to forget closed cursors and to tap new groups and logs. */
  look() {
    for (const [cursor, seen] of this.#cursors) {
      if (
        seen.consumer.closing ||
        seen.consumer.fetcher.cursors.get(`${cursor.topic}-${cursor.partition}`) !== cursor
      ) {
        this.#cursors.delete(cursor);
      }
    }
    for (const broker of this.cluster.brokerIds.flatMap((id) => this.cluster.broker(id) ?? [])) {
      for (const group of broker.groups.groups()) tapOnce(group, "expiredOffsets", noteExpiry);
      for (const { log } of broker.replicas.all()) tapOnce(log, "advanceStart", noteStart);
    }
  }

  follow(consumer, cursor) {
    if (this.#cursors.has(cursor)) return;
    this.#cursors.set(cursor, { consumer, last: cursor.position, hadPosition: false });
    if (typeof cursor.position === "number") this.#move(cursor, "commit");
    tapOnce(cursor, "seek", (result, _args, moved) => (current.run?.group?.noteSeek(moved), result));
    tapOnce(cursor, "rewindTo", (isMoved, _args, moved) => (isMoved && current.run?.group?.noteRewind(moved), isMoved));
  }

  noteSeek(cursor) {
    const seen = this.#cursors.get(cursor);
    if (seen === undefined) return;
    if (typeof cursor.position === "number") {
      const { partitions, address } = this.lastAsked;
      const broker = this.cluster.bootstrapServers.split(",").indexOf(address) + 1;
      const witness = this.lives.at(-1)[cursor.partition];
      const { currentLeaderEpoch: epoch } = partitions.find(({ index }) => index === cursor.partition);
      const start = seen.last === "earliest" ? cursor.position : witness.logStartOn(broker);
      const deleted = new Set(this.#deleted);
      this.#move(cursor, seen.move ? "out-of-range" : "no-commit", { epoch, start, deleted, from: seen.from });
    } else seen.from = seen.move && Math.max(seen.move.to, seen.move.reached);
    seen.last = cursor.position;
  }

  noteCommit(partition, commit) {
    this.#commits.set(this.lives.at(-1)[partition], commit);
  }

  noteRewind(cursor) {
    if (this.#cursors.has(cursor)) this.#move(cursor, "truncation");
  }

  /** A follower copies its leader's log start, but its records count as deleted only where the leader's were. */
  noteDeletion(log, from, to, isFollowing) {
    const witness = this.lives.at(-1).find((one) => one.replicaWith(log));
    for (const copy of witness?.replicaWith(log).history.slice(from, to) ?? []) {
      if (!isFollowing || this.#deleted.has(witness.leader?.history[copy.offset])) this.#deleted.add(copy);
    }
  }

  /** The topic has just been created again, so each cursor's position now comes from the earlier topic. */
  topicDeleted() {
    for (const [cursor, { move }] of this.#cursors)
      if (move) this.#move(cursor, "earlier-topic", { to: move.reached, earlier: move });
  }

  hand(consumer, record) {
    let { move } = this.#cursors.get(consumer.fetcher.cursors.get(`${record.topic}-${record.partition}`)) ?? {};
    if (move === undefined) return;
    const { witness } = current.run.writes[numberOf(record)];
    for (; move.earlier && move.witness !== witness; move = move.earlier) move.to = move.reached = record.offset + 1;
    move.reached = record.offset + 1;
    this.#handed.set(record, { move, consumer });
  }

  read(record) {
    const { offset, leaderEpoch: epoch } = record;
    this.readings.push({ id: numberOf(record), offset, epoch, after: this.moves.length, ...this.#handed.get(record) });
    this.#handed.delete(record);
  }

  /** Why a record was skipped, by the table in docs/verdicts.md. `fate` is what has become of the copy. */
  causeOfSkip(copy, witness, fate) {
    const gone = (deleted) => ({ kind: deleted.has(copy) ? "deleted" : "expired" });
    let [cause, isPassed, first] = [];
    for (const move of this.#movesIn(witness)) {
      if (move.to <= copy.offset) [cause, isPassed, first] = [undefined, move.reached > copy.offset];
      else [isPassed, first] = [true, first ?? move];
      const term = witness.terms.find(({ epoch }) => epoch === move.epoch);
      const wasThere = term && (copy.epoch === move.epoch || term.atStart.includes(copy));
      if (cause || move.to <= copy.offset || !wasThere) continue;
      if (copy.offset >= move.start) cause = { kind: "reset", reason: reasonOf(move), to: move.to };
      else if (!(copy.offset < move.from && move.from <= move.to)) cause = gone(move.deleted);
    }
    if (cause) return cause;
    const wasInHand = [...this.#handed.keys()].some((record) => numberOf(record) === copy.id);
    const isCommitted = first ? first.how === "commit" : this.#commits.get(witness)?.offset > copy.offset;
    if (wasInHand && isPassed && isCommitted) return { kind: "committed-past" };
    if (first?.how === "earlier-topic") return { kind: "earlier-topic" };
    if (isPassed && (first || !wasInHand)) return { kind: "passed-over" };
    return fate === "expired" ? gone(this.#deleted) : { kind: "topic-deleted" };
  }

  /** Why a record was read again, by the table in docs/verdicts.md. */
  causeOfRepeat(id) {
    const [first, second] = this.readings.filter((reading) => reading.id === id);
    if (first.offset !== second.offset || first.epoch !== second.epoch) return { kind: "duplicate" };
    const wasUnderWay = this.moves.indexOf(second.move) < first.after;
    if (wasUnderWay && first.consumer.config["client.id"] !== second.consumer.config["client.id"])
      return { kind: "overlap" };
    const candidates = wasUnderWay ? [second.move] : this.moves.slice(first.after);
    const back = candidates.find(({ witness, to }) => witness === second.move.witness && to <= first.offset);
    if (back.how === "truncation" || back.how === "out-of-range") return { kind: back.how };
    return { kind: back.commit?.offset > first.offset ? reasonOf(back) : "uncommitted", to: back.to };
  }

  #movesIn(witness) {
    return this.moves.filter((move) => move.witness === witness);
  }

  #move(cursor, how, more) {
    const { partition, position } = cursor;
    const witness = this.lives.at(-1)[partition];
    const move = { witness, how, to: position, commit: this.#commits.get(witness), ...more };
    this.moves.push(Object.assign(move, { reached: move.to }));
    this.#cursors.get(cursor).move = move;
  }
}

const reasonOf = ({ how, commit }) =>
  how === "out-of-range"
    ? how
    : commit === undefined
      ? "no-commit"
      : commit.isExpired
        ? "commit-expired"
        : "commit-lost";

function noteExpiry(expired) {
  for (const { partition, offset } of current.run?.group ? expired : [])
    current.run.group.noteCommit(partition, { offset, isExpired: true });
  return expired;
}

const lastStarts = new WeakMap();

/** Only the call stack tells whether a log start moved for DeleteRecords, after a leader, or for retention. */
function noteStart(result, [offset], log) {
  const from = Math.max(lastStarts.get(log) ?? 0, log.files.segments[0].baseOffset);
  // A stack is slow to take, and a follower makes this call after every fetch.
  const [caller] = (offset > from && new Error().stack.match(/deleteBefore|Follower/)) || [];
  if (caller) current.run?.group?.noteDeletion(log, from, offset, caller === "Follower");
  lastStarts.set(log, log.startOffset);
  return result;
}
