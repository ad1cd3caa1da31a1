// Checks that settings reach every node. Each test gives them as a user would, runs a drill in the simulator, and looks
// at what the nodes then have in memory.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resolveSettings } from "@tidemark/drills";
import { faultlessDrill } from "@tidemark/grade";
import { loadDrill } from "@tidemark/drills/node";
import { actingConfigs, allConfigs, controllerConfigs, KAFKA_SYNONYMS, resolveConfig } from "@tidemark/metadata";
import { brokerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { replayDrill } from "@tidemark/simulator";
import { scratchFolder } from "../../../../test/support/command.ts";
import { readClusterSettings } from "./read-settings.ts";

const [MIN_ISR, UNCLEAN] = ["min.insync.replicas", "unclean.leader.election.enable"];
const TOPICS = ["a", "b", OFFSETS_TOPIC, TRANSACTION_TOPIC];

/** The configs that Kafka's coordinators set on their own topics, as read from Kafka's source. */
const FIXED = {
  [OFFSETS_TOPIC]: ["cleanup.policy", "compression.type", "segment.bytes"],
  [TRANSACTION_TOPIC]: ["cleanup.policy", "compression.type", "segment.bytes", MIN_ISR, UNCLEAN],
};

/** This drill has a group and a transaction, so that both internal topics exist. */
const DRILL = {
  name: "judged",
  topics: { a: {}, b: {} },
  producer: { "transactional.id": "x" },
  steps: [{ join: "m" }, "begin", { produce: { count: 1, key: "k" } }, "commit"],
};

const pairsOf = (settings) => Object.entries(settings).map(([name, value]) => `${name}=${String(value)}`);
const brokersNames = (settings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [KAFKA_SYNONYMS[name]?.[0] ?? name, value]));
const variablesOf = (settings) =>
  pairsOf(settings).map((pair) => `KAFKA_${pair.replace(/^[^=]+/, (name) => name.toUpperCase().replaceAll(".", "_"))}`);

const FILES = {
  "server.properties": (settings) => pairsOf({ "node.id": 1, ...settings }).join("\n"),
  "compose.yml": (settings) =>
    JSON.stringify({ services: { k: { environment: variablesOf({ "node.id": 1, ...settings }) } } }),
  "strimzi.yaml": (config) => JSON.stringify({ kind: "Kafka", spec: { kafka: { config } } }),
};

function give({ file, set = {}, kind = "server.properties" }) {
  const config = file && join(scratchFolder(), kind);
  if (config) writeFileSync(config, FILES[kind](brokersNames(file)));
  return readClusterSettings({ config, set: pairsOf(set) }, allConfigs);
}

/** Different ways to give a setting often end in the very same drill, which the simulator would run alike each time. */
const simulated = new Map();

/** Runs a drill, and returns a config's value in each place that holds one, such as "a on broker 1". */
async function valuesOf(name, written, given, origin = "file") {
  const { drill, overrides } = resolveSettings(written, await give(given), origin);
  const key = JSON.stringify([name, drill]);
  if (simulated.has(key)) return simulated.get(key);
  const values = {};
  const onEnd = ({ cluster }) => {
    const { image } = cluster.store;
    if (name in controllerConfigs) values.controller = resolveConfig(controllerConfigs, image.cluster.settings)[name];
    for (const broker of cluster.brokerIds.map((id) => cluster.broker(id))) {
      if (name in brokerConfigs) values[`broker ${broker.id}`] = broker.config[name];
      for (const { id, log } of name in topicConfigs ? broker.replicas.all() : []) {
        values[`${id.topic} on broker ${broker.id}`] = log.config[name];
        const { settings } = image.topics.get(id.topic);
        values[`${id.topic} on the controller`] = resolveConfig(topicConfigs, image.cluster.settings, settings)[name];
      }
    }
  };
  const { problems } = await replayDrill(drill, 1, { overrides, onEnd });
  expect(problems).toEqual([]);
  simulated.set(key, values);
  return values;
}

const CHOSEN = {
  "replica.truncation.policy": "leader-leo",
  "compression.type": "gzip",
  "compression.gzip.level": 5,
  "message.timestamp.type": "LogAppendTime",
  "cleanup.policy": "compact,delete",
  "min.cleanable.dirty.ratio": 0.25,
  "retention.bytes": 1_000_000,
  "group.consumer.assignors": "range",
  "group.consumer.max.size": 5,
  "offsets.topic.replication.factor": 2,
  "transaction.state.log.replication.factor": 2,
};

/** Returns a value that differs from Kafka's default and from tidemark's, and under which the drill still runs. */
function otherValue(name, { default: usual }) {
  return CHOSEN[name] ?? (typeof usual === "boolean" ? !usual : usual > 2 ** 53 ? 77_777 : usual + 1);
}

// broker.rack is not tried: a file's rack is left out, and a drill gives its racks under a key of their own.
const JUDGED = Object.entries(actingConfigs(serverConfigs)).filter(([name]) => name !== "broker.rack");

test.for(
  JUDGED.map(([name, definition], index) => [name, otherValue(name, definition), Object.keys(FILES)[index % 3]]),
)(
  "%s=%s is the same on every topic and node, whether it comes by %s, by cluster or by --set",
  async ([name, value, kind]) => {
    const settings = { [name]: value };
    // A drill's default session is too short for a heartbeat interval near Kafka's.
    const cluster = name === "broker.heartbeat.interval.ms" ? { "broker.session.timeout.ms": 9000 } : {};
    const bySet = await valuesOf(name, { ...DRILL, cluster }, { set: settings });
    expect(await valuesOf(name, { ...DRILL, cluster }, { file: settings, kind })).toEqual(bySet);
    expect(await valuesOf(name, { ...DRILL, cluster: { ...cluster, ...settings } }, {})).toEqual(bySet);

    const places = Object.keys(bySet);
    expect(places.length).toBeGreaterThanOrEqual(
      name in topicConfigs ? 4 * TOPICS.length : name in brokerConfigs ? 3 : 1,
    );
    const isFixed = (place) => FIXED[place.split(" ")[0]]?.includes(name) ?? false;
    const open = places.filter((place) => !isFixed(place));
    expect(open.filter((place) => bySet[place] !== value)).toEqual([]);
    if (places.some(isFixed)) {
      expect(await valuesOf(name, DRILL, {})).toMatchObject(
        Object.fromEntries(places.filter(isFixed).map((place) => [place, bySet[place]])),
      );
    }
  },
);

test("--set wins over a topic's config, that over the drill's cluster, and that over the file, under any synonym", async () => {
  const layer = (hours) =>
    fc.constantFrom(
      {},
      { "log.retention.hours": hours },
      { "log.retention.minutes": 60 * hours },
      { "retention.ms": 3_600_000 * hours },
    );
  const property = fc.asyncProperty(layer(1), layer(2), fc.boolean(), layer(4), async (file, cluster, hasOwn, set) => {
    const own = hasOwn ? { "retention.ms": 3 * 3_600_000 } : {};
    const drill = { ...DRILL, cluster, topics: { a: { config: own }, b: {} } };
    const values = await valuesOf("retention.ms", drill, { file, set });
    const hoursOf = (...layers) => layers.findLastIndex((one) => Object.keys(one).length > 0) + 1 || 168;
    for (const topic of TOPICS) {
      expect(values[`${topic} on broker 2`] / 3_600_000, topic).toBe(
        hoursOf(file, cluster, topic === "a" ? own : {}, set),
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("on a built-in drill the file wins over all but the timers, and decides by what it leaves out", async () => {
  const on = async (drill, name, given) =>
    (await valuesOf(name, loadDrill(drill), given, "built-in"))["drill on broker 1"];
  expect(await on("min-isr", MIN_ISR, { file: {} })).toBe(1);
  expect(await on("min-isr", MIN_ISR, { set: { acks: "1" } })).toBe(2);
  expect(await on("lonely-leader", UNCLEAN, { file: {} })).toBe(false);
  expect(await on("lonely-leader", MIN_ISR, { file: { [MIN_ISR]: 2 } })).toBe(2);
  expect(await on("lonely-leader", MIN_ISR, { file: { [MIN_ISR]: 2 }, set: { [MIN_ISR]: 3 } })).toBe(3);
  expect(await on("lonely-leader", "replica.lag.time.max.ms", { file: { "replica.lag.time.max.ms": 9000 } })).toBe(
    1000,
  );
});

test("log.flush.scheduler.interval.ms is the default of flush.ms, and does not replace one that a weaker layer gives", async () => {
  const set = { "log.flush.scheduler.interval.ms": 100 };
  expect((await valuesOf("flush.ms", DRILL, { set }))["a on broker 1"]).toBe(100);
  expect((await valuesOf("flush.ms", DRILL, { set, file: { "flush.ms": 5000 } }))["a on broker 1"]).toBe(5000);
});

test("a file's long timers make a drill's clients wait as long as Kafka's would", async () => {
  const file = {
    "replica.lag.time.max.ms": 30_000,
    "broker.heartbeat.interval.ms": 2000,
    "group.min.session.timeout.ms": 6000,
  };
  const steps = [{ join: "m" }, { cut: [1, 2] }, { produce: 1 }, { until: { consumed: 1 } }];
  const { drill } = resolveSettings({ name: "slow", steps }, await give({ file }), "file");
  const { problems, ledger } = await replayDrill(drill, 1);
  expect(problems).toEqual([]);
  expect(ledger.acked).toBe(1);
  expect(ledger.unavailableMs).toBeGreaterThan(29_000);
});

test("a file's heartbeats give way to a drill's own shorter session", async () => {
  const [name, drill] = ["broker.heartbeat.interval.ms", { ...DRILL, cluster: { "broker.session.timeout.ms": 1000 } }];
  expect(await valuesOf(name, drill, { file: { [name]: 2000 } })).toMatchObject({ "broker 1": 200 });
});

test("one kill stalls a group whose offsets have as many replicas as the cluster's min ISR", async () => {
  const steps = [{ join: "m" }, { produce: 1 }, { until: { consumed: 1 } }, { kill: "coordinator" }, { commit: "m" }];
  const problemsWith = async (factor) => {
    const given = await give({ set: { [MIN_ISR]: 2, "offsets.topic.replication.factor": factor } });
    return (await replayDrill(resolveSettings({ name: "group", steps }, given, "file").drill, 1)).problems;
  };
  expect(await problemsWith(2)).toEqual([expect.stringContaining("Step 5 (commit) failed")]);
  expect(await problemsWith(3)).toEqual([]);
});

test("--set reaches every producer and member, and leaves what Kafka fixes on an internal topic that a drill names", async () => {
  const written = {
    name: "many",
    topics: { a: {}, [TRANSACTION_TOPIC]: {} },
    producers: { p: { acks: "all" } },
    steps: [{ repeat: { times: 1, steps: [{ join: { member: "m", config: { "auto.offset.reset": "none" } } }] } }],
  };
  const set = { acks: "1", "auto.offset.reset": "latest", [MIN_ISR]: "3", "flush.messages": "1" };
  const { drill } = resolveSettings(written, await give({ set }), "file");
  expect(drill.producers.p).toEqual({ acks: "1" });
  expect(drill.consumer).toEqual({ "auto.offset.reset": "latest" });
  expect(drill.steps[0].repeat.steps[0].join.config).toEqual(drill.consumer);
  expect(drill.topics[TRANSACTION_TOPIC].config).toEqual({ "flush.messages": "1" });
});

test("grade keeps min ISR 1 and clean elections, and says so", async () => {
  const given = await give({ file: { [MIN_ISR]: 3, "flush.messages": 1 }, set: { [UNCLEAN]: true } });
  const { drill, notes } = resolveSettings(
    faultlessDrill({ run: "true", reads: "in", writes: ["out"] }),
    given,
    "grade",
  );
  expect(drill.cluster).toMatchObject({ [MIN_ISR]: "1", [UNCLEAN]: "false", "flush.messages": "1" });
  expect(drill.topics.in.config).toEqual({});
  expect(notes[0]).toMatch(/fixes min ISR 1 and clean elections: min.insync.replicas=3, unclean/);
});

test.for<[object, number[] | undefined]>([
  [{ "transaction.state.log.replication.factor": 1 }, undefined],
  [{ "transaction.state.log.min.isr": 4 }, undefined],
  [{ "transaction.state.log.min.isr": 3 }, [1, 2]],
])(
  "with %j, min ISR is above the replicas of the transactions' state, which only Kafka 4's rules forgive",
  async ([cluster, pinned]) => {
    const acked = async (more) => {
      const steps = ["begin", { produce: 1 }, "commit"];
      const drill = {
        name: "x",
        cluster: { ...cluster, ...more },
        producer: DRILL.producer,
        transactionCoordinators: pinned,
        steps,
      };
      return (await replayDrill(drill, 1)).ledger.acked;
    };
    expect(await acked({})).toBe(0);
    expect(await acked({ "eligible.leader.replicas.enable": true })).toBe(1);
  },
);
