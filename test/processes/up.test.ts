// `tidemark up` and the commands that talk to it, on real processes.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Admin, Consumer, Producer } from "@tidemark/cli";
import { inProcess, launch, PATIENTLY, scratchFolder, tidemark, up } from "../support/command.ts";

/** Returns those of `pids` that still run. A zombie counts as ended, since in a container nobody may collect it. */
function living(pids: number[]): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" }).trim().split("\n");
  const alive = rows.map((row) => row.trim().split(/\s+/)).filter(([, state]) => !state.startsWith("Z"));
  return pids.filter((pid) => alive.some(([found]) => Number(found) === pid));
}

const report = async (dir: string) => JSON.parse((await inProcess("status", "--json", "--dir", dir)).stdout);

test("everything acknowledged is there after kill -9 of every process and a new up", async () => {
  const dir = scratchFolder();
  const first = await up(dir, "--port", 0, "--set", "min.insync.replicas=2");
  const { bootstrapServers } = first.status;
  await using admin = new Admin({ bootstrapServers });
  await admin.createTopic("orders", { partitions: 3, replicationFactor: 3 });

  const producer = new Producer({ bootstrapServers });
  const acked: string[] = [];
  const writers = Array.from({ length: 50 }, async (_, writer) => {
    for (let turn = 0; ; turn++) {
      const value = `${writer}.${turn}`;
      const { partition, offset } = await producer.send({ topic: "orders", key: value, value });
      acked.push(`${partition}@${offset}=${value}`);
    }
  });
  await expect.poll(() => acked.length, PATIENTLY).toBeGreaterThan(2000);
  for (const pid of first.pids) process.kill(pid, "SIGKILL");
  first.child.kill("SIGKILL");
  await Promise.all([first.ended, Promise.allSettled(writers), producer.close({ force: true })]);

  const second = await up(dir);
  expect(second.status.bootstrapServers).toBe(bootstrapServers);
  expect((await admin.describeConfig("orders"))["min.insync.replicas"].value).toBe("2");
  await using consumer = new Consumer({ bootstrapServers, topics: ["orders"], "auto.offset.reset": "earliest" });
  const missing = new Set(acked);
  const stillMissing = async () => {
    for (let records; (records = await consumer.poll(100)).length > 0;) {
      for (const { partition, offset, value } of records) missing.delete(`${partition}@${offset}=${String(value)}`);
    }
    return missing.size;
  };
  await expect.poll(stillMissing, PATIENTLY).toBe(0);

  second.child.kill("SIGINT");
  const { code, stdout } = await second.ended;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toEqual(second.status);
  expect(living(second.pids)).toEqual([]);
});

test("a kill -9 from outside is printed and shown in status, and no child outlives a killed up, even a paused one", async () => {
  const dir = scratchFolder();
  const { child, status, pids, output } = await up(dir, "--port", 0, "--demo");
  process.kill(status.brokers[0].pid, "SIGKILL");
  await expect.poll(() => output.stderr, PATIENTLY).toContain("demo-0: broker 2 is elected leader for epoch 1");
  expect(await report(dir)).toMatchObject({
    brokers: [{ pid: null, state: "down" }, { state: "up" }, { state: "up" }],
    partitions: [{ topic: "demo", leader: 2, isr: [2, 3], osr: [1] }],
  });

  expect(await inProcess("start", 1, "--dir", dir)).toMatchObject({ code: 0, stdout: "broker 1 is started\n" });
  await expect.poll(() => output.stderr, PATIENTLY).toContain("demo-0: the ISR gains broker 1");
  expect(await tidemark("elect", "--dir", dir)).toMatchObject({ code: 0, stdout: expect.stringContaining("demo-0") });
  await tidemark("reassign", "--topic", "demo", "--replicas", "1,3", "--wait", "--dir", dir);
  await expect.poll(() => output.stderr, PATIENTLY).toContain("demo-0: the ISR loses broker 2 (reassigned)");
  expect((await inProcess("status", "--dir", dir)).stdout).toMatch(/demo-0 +1 +\d+ +1,3 +(1,3|3,1) +- +1:\d+\/\d+ +3:/);

  expect(await inProcess("kill", 9, "--dir", dir)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("1, 2, 3"),
  });
  expect((await tidemark("up", "--dir", dir)).stderr).toContain("is locked by a running tidemark");

  await inProcess("pause", 2, "controller", "--dir", dir);
  pids.push((await report(dir)).brokers[0].pid);
  expect(living(pids)).toHaveLength(4);
  child.kill("SIGKILL");
  await expect.poll(() => living(pids), PATIENTLY).toEqual([]);
  expect(await inProcess("status", "--dir", dir)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^No cluster/),
  });
});

test("a standalone broker reads a properties file, and refuses another cluster's controller", async () => {
  const dir = scratchFolder();
  const startController = async (name: string) => {
    const { output } = launch(["controller", "--dir", join(dir, name), "--listen", "127.0.0.1:0"]);
    await expect.poll(() => output.stderr, PATIENTLY).toContain("listens on");
    return /http:\S+/.exec(output.stderr)[0];
  };
  const [ours, theirs] = await Promise.all([startController("ours"), startController("theirs")]);
  const config = join(dir, "server.properties");
  writeFileSync(config, "\uFEFF# As Windows saves it\r\n\r\nnum.partitions : 5 \r\nmax.connections=50\r\n");
  const options = ["--id", 7, "--dir", join(dir, "broker"), "--listen", "127.0.0.1:0", "--config", config];

  const broker = launch(["broker", ...options, "--controller", ours, "--set", "max.connections=60"]);
  await expect.poll(() => broker.output.stdout, PATIENTLY).toContain("broker-serving");
  await using admin = new Admin({ bootstrapServers: /listens on ([\d.:]+)/.exec(broker.output.stderr)[1] });
  expect(await admin.describeConfig(7)).toMatchObject({
    "num.partitions": { value: "5" },
    "max.connections": { value: "60" },
  });
  broker.child.kill("SIGTERM");
  expect((await broker.ended).code).toBe(0);

  const stranger = await tidemark("broker", ...options, "--controller", theirs);
  expect(stranger).toMatchObject({ code: 2, stderr: expect.stringMatching(/belongs to|another cluster/) });
});

test("bad input gets one line that names the cause", async () => {
  const dir = scratchFolder();
  const taken = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void taken.close());
  await once(taken, "listening");
  const { port } = taken.address();
  const config = join(dir, "server.properties");
  writeFileSync(config, "num.partitions=1\nmin.insync.replicas=0\n");
  const standalone = ["--dir", join(dir, "controller"), "--listen"];
  const cases: [code: number, args: (string | number)[], cause: string][] = [
    [2, ["up", "--set", "min.isr=2"], 'Did you mean "min.insync.replicas"?'],
    [
      2,
      ["up", "--dir", join(dir, "up"), "--port", 0, "--set", "broker.heartbeat.interval.ms=5000"],
      "Set a longer session",
    ],
    [2, ["up", "--brokers", 0], "from 1 to 20"],
    [2, ["up", "--dir", dir], "holds other files"],
    [2, ["controller", ...standalone, "127.0.0.1:0", "--config", config], "server.properties:2: min.insync.replicas"],
    [1, ["controller", ...standalone, `127.0.0.1:${port}`], `127.0.0.1:${port} is already in use`],
    [1, ["kill", 1, "--dir", dir], "No cluster is running"],
    [2, ["stauts"], 'Did you mean "status"?'],
    [2, ["up", "--prot", 1], "Unknown option --prot. Did you mean --port?"],
    [2, ["delay", 1, 2], 'Write "tidemark delay <a> <b> <ms>"'],
    [2, ["up", "--dir", config], "is not a folder"],
    [1, ["up", "--dir", join(dir, "up"), "--port", port], `Port ${port}, for broker 1, is already in use`],
  ];
  for (const [code, args, cause] of cases) {
    // Once its arguments are checked, a command that runs nodes takes over the signals of its process.
    const runsNodes = args.includes("--dir") && args[0] !== "kill";
    const result = await (runsNodes ? tidemark : inProcess)(...args);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(cause) });
    expect(result.stderr.trim().split("\n")).toHaveLength(1);
  }
});
