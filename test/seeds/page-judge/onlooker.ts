// The onlooker notes what is really so whenever the page's code takes a sample. It reads the brokers' memory, their
// disks, the controller's store and the clients. Of the sample itself it uses only the time.
import { Producer } from "@tidemark/client";
import { ReplicaFiles, replicaSource } from "@tidemark/cluster";
import { Sampler } from "@tidemark/dashboard";
import { GroupReads } from "@tidemark/ledger";
import { effectiveMinIsr, resolveConfig, topicConfigs } from "@tidemark/metadata";
import { decodeRecords, isTransactional, partitionName, readMarker } from "@tidemark/protocol";
import { tap } from "../support/tap.ts";
import { keepLooking, Witness } from "../support/witness.ts";

/** Tells one write from another, since each carries its number. */
const contentOf = ({ key, value, headers = [] }) =>
  JSON.stringify(
    [key, value, ...headers.flatMap((header) => [header.key, header.value])].map((one) => String(one ?? null)),
  );

/** Each cluster's onlooker, keyed by the environment that the cluster's clients use. */
const onlookers = new WeakMap();
/** One onlooker is enough: runs never overlap, and a sandbox that goes back in time stops its earlier cluster. */
export const latest = { onlooker: undefined, isSandbox: false };

tap(Sampler.prototype, "take", (moment, _, { observer: { cluster } }) => {
  if (!onlookers.has(cluster.env)) onlookers.set(cluster.env, new Onlooker(cluster));
  (latest.onlooker = onlookers.get(cluster.env)).capture(moment.time);
  return moment;
});

tap(Producer.prototype, "send", (sent, [record], producer) => {
  onlookers.get(producer.env)?.noteWrite(producer, record, sent);
  return sent;
});

tap(GroupReads.prototype, "note", (result, [, , record]) => {
  latest.onlooker.reads.push(contentOf(record));
  return result;
});

/** The records in one replica's files. `fate` is that of a record's transaction, by the markers in the same files. */
function recordsIn(files) {
  const records = [];
  for (const { bytes, header } of files.batches()) {
    const [marker, { producerId }] = [readMarker(bytes, header)?.type, header];
    for (const one of marker ? records : [])
      if (one.fate === "open" && one.producerId === producerId) one.fate = marker;
    const fate = marker ? "marker" : isTransactional(header) ? "open" : "commit";
    for (const record of decodeRecords(bytes, header)) {
      const { offset, leaderEpoch: epoch } = record;
      const value = marker?.toUpperCase() ?? record.value?.toString() ?? null;
      records.push({ offset, epoch, value, content: contentOf(record), producerId, fate });
    }
  }
  return records;
}

class Onlooker {
  /** The truth at each sample, keyed by the sample's time. */
  truths = new Map();
  /** What the groups have read, in order. */
  reads = [];
  #writes = [];
  #answers = 0;
  /** For each record, how many samples had been taken when a leader first committed it. */
  #committed = new Map();
  /** What the last controller to serve had decided. */
  #decided;
  #samples = 0;
  #passed = new WeakMap();
  #files = new Map();
  #witnesses = new Map();

  constructor(cluster) {
    this.cluster = cluster;
    keepLooking(cluster, (diskFault) => this.#look(diskFault));
  }

  noteWrite(producer, record, sent) {
    const write = {
      producer,
      partition: partitionName(record),
      content: contentOf(record),
      value: String(record.value),
    };
    const answer = (outcome) =>
      Object.assign(write, { outcome, turn: this.#answers++, time: this.cluster.env.clock.now() });
    this.#writes.push(write);
    sent.then(
      () => answer("acked"),
      (error) => answer(error.mayHaveBeenWritten ? "unknown" : "refused"),
    );
  }

  capture(time) {
    const { cluster } = this;
    this.#look();
    const partitions = new Map(
      this.#image()
        .partitions()
        .map((state) => [partitionName(state), this.#partition(state)]),
    );
    const [sent, answers, reads] = [this.#writes.length, this.#answers, this.reads.length];
    this.truths.set(time, {
      time,
      nodes: Object.fromEntries(["controller", ...cluster.brokerIds].map((id) => [id, cluster.state(id)])),
      partitions,
      commits: this.#commits(),
      writes: () =>
        this.#writes.slice(0, sent).map((one) => (one.turn < answers ? one : { ...one, outcome: "waiting" })),
      timesRead: (content) => this.reads.slice(0, reads).filter((one) => one === content).length,
    });
    this.#samples++;
  }

  /**
   * A controller reports a decision a moment before its store has it. The sandbox can stop between the two, and then
   * shows what the store has.
   */
  #image() {
    const run = this.cluster.runs.get("controller");
    if (run.serving) this.#decided = run.controller.image;
    return latest.isSandbox ? this.cluster.store.image : this.#decided;
  }

  #look(diskFault = () => undefined) {
    const { cluster } = this;
    for (const broker of cluster.brokerIds) {
      for (const { role, log, topicId, id } of cluster.broker(broker)?.replicas.all() ?? []) {
        if (role?.kind !== "leader") continue;
        for (let offset = this.#passed.get(role) ?? log.startOffset; offset < log.highWatermark; offset++) {
          const name = `${topicId}/${id.partition}/${log.epochs.epochAt(offset)}/${offset}`;
          if (!this.#committed.has(name)) this.#committed.set(name, this.#samples);
        }
        this.#passed.set(role, log.highWatermark);
      }
    }
    for (const [topic, { id, partitions }] of cluster.store.image.topics) {
      for (const { partition } of partitions) {
        const [name, describe] = [`${id}/${partition}`, (record) => ({ content: contentOf(record) })];
        if (!this.#witnesses.has(name)) this.#witnesses.set(name, new Witness(cluster, { topic, partition }, describe));
        this.#witnesses.get(name).look(diskFault);
      }
    }
  }

  #partition(state) {
    const { cluster } = this;
    const image = this.#image();
    const { id, settings } = image.topics.get(state.topic);
    const config = resolveConfig(topicConfigs, cluster.settings, settings);
    const samples = this.#samples;
    return {
      state,
      minIsr: effectiveMinIsr(config["min.insync.replicas"], state.replicas.length, image.elrEnabled),
      isCompacted: config["cleanup.policy"].includes("compact"),
      replicas: state.replicas.toSorted((a, b) => a - b).map((broker) => this.#replica(state, id, broker)),
      wasCommitted: ({ epoch, offset }) =>
        this.#committed.get(`${id}/${state.partition}/${epoch}/${offset}`) <= samples,
      /** The leader's log as if nothing were ever cleaned. */
      history: this.#witnesses.get(`${id}/${state.partition}`)?.replicaOn(state.leader)?.history.slice(),
    };
  }

  #replica(state, topicId, broker) {
    const { cluster } = this;
    const own = cluster.broker(broker)?.replicas.get(state.topic, state.partition);
    const process = cluster.state(broker);
    const isUp = process === "up" && cluster.broker(broker) !== undefined;
    const { role, log } = (isUp && own?.topicId === topicId && own) || {};
    const { records, leo } = this.#readFiles(state, broker);
    const end =
      (own ? undefined : this.#witnesses.get(`${topicId}/${state.partition}`)?.replicaOn(broker).history.length) ??
      Infinity;
    const leads = role?.kind === "leader";
    return {
      broker,
      process,
      isUp,
      believesItLeads: own?.role?.kind === "leader",
      // No event tells that a broker has closed its replicas, so the page may still show it in its last role.
      isFrozenInShutdown: process === "paused" && own !== undefined && own.role === undefined,
      // A power cut may leave a hole, and the next start drops all that lies past it.
      records: records.filter(({ offset }) => offset < end),
      leo: Math.min(leo, end),
      ...(log && { logStartOffset: log.startOffset, leo: log.endOffset, highWatermark: log.highWatermark }),
      leader: leads && {
        epoch: role.epoch,
        isr: own.state.isr,
        minIsr: own.minIsr,
        refusesAcksAll: role.isUnderMinIsr(),
        readableEnds: [0, 1].map((isolationLevel) => role.readableEnd("consumer", isolationLevel)),
        followers: new Map([...role.isr.followers.values()].map(({ id, leo }) => [id, leo])),
      },
    };
  }

  #readFiles(state, broker) {
    const source = replicaSource(this.cluster, broker);
    const folder = `${source.dir}/${partitionName(state)}`;
    if (!this.#files.has(folder)) this.#files.set(folder, { activity: this.cluster.disk(broker).watch(folder) });
    const known = this.#files.get(folder);
    if (known.seen !== known.activity.changes) {
      const files = new ReplicaFiles(source, state);
      Object.assign(known, { seen: known.activity.changes, read: { records: recordsIn(files), leo: files.leo() } });
    }
    return known.read;
  }

  /** The committed offsets by group and partition, read from the coordinators that the controller has chosen. */
  #commits() {
    const { cluster } = this;
    const homes = this.#image().topics.get("__consumer_offsets")?.partitions ?? [];
    const groups = homes.flatMap(({ leader, partition }) => {
      const views = cluster.state(leader) === "up" ? cluster.broker(leader)?.groups.views() : [];
      return views?.find((view) => view.partition === partition)?.groups ?? [];
    });
    return new Map(
      groups.map(({ id, commits }) => [id, Object.fromEntries(commits.map((one) => [partitionName(one), one.offset]))]),
    );
  }
}
