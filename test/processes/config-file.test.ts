// A broker's properties file, given to the commands that run a whole cluster.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Admin } from "@tidemark/cli";
import { inProcess, launch, scratchFolder, up } from "../support/command.ts";

/** The file of a node as Kafka's quick start sets one up, with the lines for both KRaft and ZooKeeper. */
const STARTER = `
process.roles=broker,controller
node.id=1
broker.id=1
zookeeper.connect=localhost:2181
listeners=PLAINTEXT://:9092,CONTROLLER://:9093
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
num.network.threads=3
socket.request.max.bytes=104857600
num.recovery.threads.per.data.dir=1
offsets.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
transaction.state.log.min.isr=1
log.segment.bytes=1073741824
log.retention.check.interval.ms=300000
`;

const PRODUCTION = `
broker.rack=zone-b
listener.name.inside.ssl.keystore.password=hush-hush
default.replication.factor=5
min.insync.replicas=2
unclean.leader.election.enable=false
broker.heartbeat.interval.ms=4000
group.min.session.timeout.ms=6000
request.timeout.ms=60000
compression.type=zstd
log.retention.hours=72
offsets.topic.segment.bytes=104857600
queued.max.request.bytes=-1
`;

test("up runs on a broker's file, without its rack, folders or passwords, and forgets a line that is taken out", async () => {
  const folder = scratchFolder();
  const [dir, file, logs] = ["cluster", "server.properties", "logs"].map((name) => join(folder, name));
  writeFileSync(file, `${STARTER}${PRODUCTION}log.dirs=${logs}`);
  const describeOnce = async (...args) => {
    const { status, child, ended } = await up(dir, "--config", file, ...args);
    await using admin = new Admin({ bootstrapServers: status.bootstrapServers });
    const config = await admin.describeConfig(1);
    child.kill("SIGINT");
    return { config, ...(await ended) };
  };

  const { config, stderr } = await describeOnce("--port", 0, "--brokers", 1, "--set", "min.insync.replicas=1");
  expect(config).toMatchObject({
    "log.retention.hours": { value: "72" },
    "min.insync.replicas": { value: "1" },
    "broker.session.timeout.ms": { value: "9000" },
    "broker.rack": { value: null },
  });
  expect(stderr.match(/num\.network\.threads/g)).toHaveLength(1);
  expect(stderr).toContain("Add --brokers 5.");
  expect(stderr + readFileSync(join(dir, "cluster.json"), "utf8")).not.toContain("hush");
  expect(existsSync(logs)).toBe(false);

  writeFileSync(file, STARTER);
  expect((await describeOnce()).config["log.retention.hours"].value).toBe("168");
});

test("a drill takes a file's rules from a slow pipe, and keeps its own timers, replicas and producer", async () => {
  const args = ["drill", "unclean-election", "--simulate", "--json", "--config", "/dev/stdin"];
  // The comments make the input larger than a pipe holds at once.
  const { code, stdout, stderr } = await launch(args, `${"#\n".repeat(200_000)}${PRODUCTION}`).ended;
  const { overrides, ledger, enforced } = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(ledger.lost).toBe(0);
  expect(enforced).toBe(false);
  expect(overrides).toEqual({
    "min.insync.replicas": "2",
    "unclean.leader.election.enable": "false",
    "compression.type": "zstd",
    "retention.ms": "259200000",
    "offsets.topic.segment.bytes": "104857600",
    "queued.max.request.bytes": "268435456",
  });
  expect(stderr).toMatch(/short timers.*heartbeat.interval.ms=4000[^]*replication.factor=5[^]*drill's own stand/);
});

const GATE = `
topic: { replicas: [1, 2, 3] }
steps:
  - produce: 1
  - cut: [1, 2]
  - cut: [1, 3]
  - produce: 2
  - until: { isr: [1] }
  - kill: 1
  - until: { leader: 2 }
expect: { lost: 0, duplicated: 0 }
`;

/** Runs drills with these files in a folder, whose path replaces the @ in the arguments. */
async function drill(files: Record<string, string>, words: string) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const args = `drill --simulate --no-remedies --junit @/out.xml ${words}`.split(" ");
  const { code, stdout } = await inProcess(...args.map((word) => word.replace("@", folder)));
  return { code, stdout, last: stdout.trim().split("\n").at(-1), junit: readFileSync(join(folder, "out.xml"), "utf8") };
}

test("a file's expect is enforced under a broker's file, and --expect replaces only its own count", async () => {
  const files = { "gate.yaml": GATE, "server.properties": "unclean.leader.election.enable=true" };
  const failed = await drill(files, "@/gate.yaml --config @/server.properties --expect duplicated=..1");
  expect(failed).toMatchObject({ code: 1, junit: expect.stringContaining('<failure message="Expected lost to be 0') });
  expect(failed.stdout).toContain(
    "This holds for replication factor 3, min ISR 1, unclean election on, with acks=all.",
  );
  expect((await drill(files, "@/gate.yaml --config @/server.properties --expect lost=2")).code).toBe(0);
});

test("the last line and JUnit report an until that was passed over", async () => {
  const { code, last, junit } = await drill({ "gate.yaml": GATE }, "@/gate.yaml --set min.insync.replicas=2");
  expect(code).toBe(0);
  expect(last).toMatch(/^PASSED.*the until in step 7 was passed over/);
  expect(junit).toContain('<property name="passedOver" value="the until in step 7');
});

test("a built-in drill takes Kafka's min ISR from a file without one, expects nothing, and is skipped in JUnit", async () => {
  const run = await drill({ "server.properties": "num.io.threads=2" }, "two-zones --config @/server.properties");
  expect(run).toMatchObject({
    code: 0,
    last: expect.stringMatching(/^DONE/),
    junit: expect.stringContaining("<skipped "),
  });
  expect(run.stdout).toContain("min ISR 1");
});

test("one pipe serves several drills", async () => {
  const args = ["drill", "min-isr", "two-zones", "--simulate", "--json", "--no-remedies", "--config", "/dev/stdin"];
  const reports = JSON.parse((await launch(args, "min.insync.replicas=3").ended).stdout);
  expect(reports.map(({ holdsFor }) => holdsFor.topics[0].minInsyncReplicas)).toEqual([3, 3]);
});
