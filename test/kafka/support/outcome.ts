// Plays drills on a cluster, and keeps what can be compared with another cluster's run of them.
import { Admin } from "@tidemark/client";
import { Observer, surveyCluster, type Cluster, type ClusterFactory, type PartitionSurvey } from "@tidemark/cluster";
import { clusterSpecOf, producerNames, producerSettingsOf, topicsOf, runTogether, splitStep } from "@tidemark/drills";
import type { Condition, Drill } from "@tidemark/drills";
import { NO_LEADER, type PartitionState, type Settings } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { FaultSwitch, sleep } from "@tidemark/runtime";

/** Facts by name, such as `{"drill lost": 2, "drill-0 after step 5": "leader 1, ISR [1]"}`. */
export type Facts = Record<string, string | number>;

/** Four JVMs on a small machine miss the drills' short timers, so on both sides every timer is this much longer. */
const STRETCH = Number(process.env.STRETCH ?? 2);
const UNTIL_MS = 10_000;
/** Traffic of this many records a second counts as a flood. */
const FLOOD = 10_000;
/** Kafka 3.5 first looks for old segments this long after it starts, and has no setting for that. */
const FIRST_RETENTION_CHECK_MS = 30_000;

const COUNTS = ["refused", "unknown", "lost", "duplicated", "reordered", "writtenUnacked", "readThenLost", "diverged"];
const OTHER_COUNTS = ["sent", "acked", "resurrected", "readTwice", "skipped", "torn", "abortedRead", "hanging"];

/** Whether a client meets these errors depends on which of two messages reaches it first. */
const RACES = ["NETWORK_EXCEPTION", "NOT_LEADER_OR_FOLLOWER", "UNKNOWN_TOPIC_OR_PARTITION", "CONCURRENT_TRANSACTIONS"];

const isTimer = (name: string): boolean => name.endsWith(".ms") && name !== "group.min.session.timeout.ms";

const stretchTimers = (settings: Settings): Settings =>
  Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [name, isTimer(name) ? String(+value * STRETCH) : value]),
  );

const patienceFor = ({ logStart }: Condition): number =>
  UNTIL_MS * STRETCH + (logStart === undefined ? 0 : FIRST_RETENTION_CHECK_MS);

/**
 * Kafka gives a heartbeat up after one interval. Its proxies share a thread with the producer, which under a flood
 * keeps them waiting for longer than tidemark's short interval, so every broker would be fenced.
 */
function heartbeatsFor({ steps }: Drill, settings: Settings): Settings {
  const floods = steps.map(splitStep).some(([, value]) => (value as { perSecond: number })?.perSecond >= FLOOD);
  return floods ? { "broker.heartbeat.interval.ms": String(+settings["broker.session.timeout.ms"]! / 4) } : {};
}

/** The drill with longer timers, under the given rules, and with the one truncation policy that Kafka still has. */
export function forBothSides(drill: Drill, elr: boolean): Drill {
  const { "replica.truncation.policy": _policy, ...config } = drill.topic?.config ?? {};
  const settings = stretchTimers(clusterSpecOf(drill).settings);
  return {
    ...drill,
    // A new Kafka 4 has version 2 of the transaction protocol, and tidemark version 1.
    cluster: {
      ...(drill.transactionCoordinators && { "transaction.version": 1 }),
      ...settings,
      ...heartbeatsFor(drill, settings),
      "eligible.leader.replicas.enable": elr,
    },
    ...(!drill.topics && { topic: { ...drill.topic, config } }),
    producer: stretchTimers(producerSettingsOf(drill)),
    ...(drill.producers && {
      producer: {},
      producers: Object.fromEntries(
        producerNames(drill).map((name) => [name, stretchTimers(producerSettingsOf(drill, name))]),
      ),
    }),
    steps: drill.steps.map((step) => {
      const [name, value] = splitStep(step);
      if (name === "wait") return { wait: (value as number) * STRETCH };
      if (name === "until") return { until: { ...(value as Condition), timeoutMs: patienceFor(value as Condition) } };
      if (name !== "delay") return step;
      const [a, b, ms] = value as [unknown, unknown, number];
      return { delay: [a, b, ms * STRETCH] };
    }) as Drill["steps"],
  };
}

const sorted = (ids: readonly number[]): string => `[${ids.toSorted((a, b) => a - b).join(", ")}]`;

function describeState({ leader, isr, elr }: PartitionState): string {
  const eligible = elr.length > 0 ? `, ELR ${sorted(elr)}` : "";
  return `leader ${leader === NO_LEADER ? "none" : leader}, ISR ${sorted(isr)}${eligible}`;
}

/** A Kafka broker can name a new topic's leader before that leader has heard of the topic. */
async function untilEveryBrokerKnows({ env, bootstrapServers }: Cluster, topics: readonly string[]): Promise<void> {
  for (const broker of bootstrapServers.split(",")) {
    const admin = new Admin(env, { bootstrapServers: broker });
    while ((await admin.listTopics()).filter((topic) => topics.includes(topic)).length < topics.length);
    await Promise.all(topics.map((topic) => admin.listOffsets(topic)));
    await admin.close();
  }
}

/**
 * A Kafka broker names itself leader a moment before it takes writes. With acks=0, writes in between just vanish.
 * Only `topics` are checked, since on a shared cluster a topic that is being deleted has a leader and no log.
 */
async function untilElectionsAreOver(cluster: Cluster, topics: readonly string[]): Promise<void> {
  const { clock } = cluster.env;
  const unready = ({ topic, leader, leaderEpoch, logs }: PartitionSurvey): boolean =>
    topics.includes(topic) &&
    leader !== null &&
    logs.find(({ broker }) => broker === leader)?.leaderEpoch !== leaderEpoch;
  const reachesController = (id: number): boolean =>
    cluster.state(id) === "up" && !new FaultSwitch(id, cluster.faults()).isCut("controller");
  for (const deadline = clock.monotonic() + 3 * UNTIL_MS * STRETCH; ; await sleep(clock, 50)) {
    const observer = new Observer(cluster);
    const { partitions } = await surveyCluster(observer).finally(() => observer.close());
    const joining = cluster.brokerIds.filter((id) => reachesController(id) && !observer.image.isActive(id));
    const awaited = [...joining, ...partitions.filter(unready)];
    if (awaited.length === 0) return;
    if (clock.monotonic() > deadline) throw new Error(`These never became ready: ${JSON.stringify(awaited)}`);
  }
}

/** `serial` keeps the topics' names apart from those of earlier drills on the same cluster. */
export async function play(startCluster: ClusterFactory, written: readonly Drill[], serial: number): Promise<Facts> {
  const prefix = `${serial}.`;
  // Steps name the topics of a drill that has several, so such a drill gets a cluster of its own.
  const drills = written.map((drill) =>
    drill.topics ? drill : { ...drill, topic: { ...drill.topic, name: prefix + (drill.topic?.name ?? "drill") } },
  );
  const outcome: Facts = {};
  const steps = drills[0]!.steps.map(splitStep);
  // How much endless traffic is written depends on speed, and which broker coordinates a group depends on chance.
  const endless = steps.some(([name, value]) => name === "traffic" && value === "start");
  const byChance = steps.some(([, value]) => value === "coordinator");
  const topics = drills.flatMap(topicsOf).map(({ name }) => name);
  const leaders = new Map<string, number[]>();
  let states: PartitionState[] = [];

  const watched: ClusterFactory = async (spec) => {
    const cluster = await startCluster(spec);
    const metadata = cluster.metadata.bind(cluster);
    cluster.metadata = async () => {
      const image = await metadata();
      if (image && !byChance) states = image.partitions().filter(({ topic }) => topics.includes(topic));
      for (const state of states.filter(({ leader }) => leader !== NO_LEADER)) {
        const earlier = leaders.get(partitionName(state)) ?? [];
        if (earlier.at(-1) !== state.leader) leaders.set(partitionName(state), [...earlier, state.leader]);
      }
      return image;
    };
    return cluster;
  };
  const noteStates = (when: string, partition: Condition["partition"] = 0): void => {
    for (const state of states.filter((each) => partition === "all" || each.partition === partition)) {
      outcome[`${partitionName(state)} ${when}`] = describeState(state);
    }
  };

  const reports = await runTogether(watched, drills, {
    lenient: true,
    onStart: ({ cluster }) => untilEveryBrokerKnows(cluster, topics),
    async beforeStep({ cluster, step }) {
      const blind = drills.some((drill) => drill.producer?.acks === "0");
      if (blind && splitStep(step)[0] === "produce") await untilElectionsAreOver(cluster, topics);
    },
    afterStep({ index }) {
      const [name, value] = steps[index]!;
      const { leader, isr, elr, partition } = (name === "until" ? value : {}) as Condition;
      if ((leader ?? isr ?? elr) !== undefined) noteStates(`after step ${index + 1}`, partition);
    },
    onEnd: () => noteStates("at the end", "all"),
  });

  for (const [name, elected] of leaders) outcome[`${name} leaders`] = elected.join(", ");
  for (const { topic, ledger } of reports) {
    for (const [name, count] of Object.entries(ledger)) {
      if (COUNTS.includes(name) || (OTHER_COUNTS.includes(name) && !endless)) outcome[`${topic} ${name}`] = count;
    }
    if (ledger.revoked !== undefined && !byChance) outcome[`${topic} revoked`] = ledger.revoked;
    const errors = Object.keys(ledger.errors).filter((name) => !RACES.includes(name));
    if (!endless) outcome[`${topic} errors`] = errors.sort().join(", ");
  }
  const [{ problems, passedOver }] = reports as [(typeof reports)[0]];
  outcome.problems = problems.join(" ");
  outcome["waits in vain"] = passedOver
    .map(({ until }) => JSON.stringify({ ...until, timeoutMs: undefined }))
    .join("; ");
  return Object.fromEntries(Object.entries(outcome).map(([fact, value]) => [fact.replace(prefix, ""), value]));
}
