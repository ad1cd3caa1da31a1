// The sandbox without its page. test/programs/browser has the page itself.
import { existsSync, readFileSync } from "node:fs";
import { HANDLERS } from "@tidemark/broker";
import { parseDrill } from "@tidemark/drills";
import { builtInDrills } from "@tidemark/drills/node";
import { replayDrill, simulate } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { playAtRandom } from "../../test/random-session.ts";
import { recordDrills } from "../story/record-drills.ts";
import { DECIDED_IN, handlerOf } from "./messages/effects.ts";
import { Sandbox } from "./sandbox.ts";

const SESSIONS = Number(process.env.SESSIONS ?? 8);
const PACKAGES = new URL("../../../", import.meta.url);

const open = (drill = {}) =>
  Sandbox.open({ name: "mine.yaml", text: JSON.stringify({ topic: { name: "t" }, steps: [{ at: 0 }], ...drill }) });
const write = (sandbox, acks = "all", value = "") => sandbox.produce({ topic: "t", partition: 0, acks, value });
const leos = async (sandbox) => (await sandbox.state()).frame.pictures[0].rows.map(({ leo }) => leo);
const told = ({ effects }) => effects.map(({ text }) => text.en).join("; ");

async function stepTo(sandbox, isIt) {
  while (await sandbox.nextMessage()) {
    const message = (await sandbox.state()).frame.messages[0];
    if (isIt(message)) return message;
  }
  return expect.fail(`No message came for ${isIt}`);
}

test.each(Array.from({ length: SESSIONS }, (_, seed) => seed))(
  "random session %i, saved and run as a drill, gives the same report",
  async (seed) => {
    const sandbox = await playAtRandom(seed);
    const file = sandbox.file();
    const { frame, messages } = await sandbox.state();
    expect(messages.flatMap(({ effects }) => effects).filter((effect) => effect.file === "")).toEqual([]);
    const shown = await (await Sandbox.open({ name: "start.yaml", text: file })).state();
    expect(shown.frame.messages).toEqual(frame.messages);
    expect(shown.frame.nodes).toEqual(frame.nodes);
    expect(await sandbox.count()).toEqual(await replayDrill(parseDrill(file, "start.yaml"), 1));
  },
);

test.each(builtInDrills().filter(({ name }) => ["rebalance-duplicates", "half-a-commit"].includes(name)))(
  "recording $name does not change its run",
  async (drill) => {
    const [{ report }] = await simulate(1, (world) => recordDrills(world.startCluster, [drill], { ranOn: "" }));
    expect(report).toEqual(await replayDrill(drill, 1));
  },
);

test("a leader can be killed between a follower's fetch and its own answer", async () => {
  const sandbox = await open();
  await write(sandbox);
  await stepTo(sandbox, (message) => told(message).includes("the high watermark moves from 0 to 1"));
  expect((await sandbox.state()).answer.outcome).toBe("waiting");
  await sandbox.act({ cut: [1, "clients"] });
  await sandbox.goBackTo(sandbox.atMs - 0.002);
  await sandbox.act({ kill: 1 });
  const retry = await stepTo(sandbox, ({ name, isAnswer }) => name === "Produce" && !isAnswer);
  expect(told(retry)).toContain("broker 2 knows a retry by its sequence number");
  expect(sandbox.file()).not.toContain("cut");
  expect((await sandbox.count()).ledger).toMatchObject({ acked: 1, duplicated: 0, lost: 0 });
});

test("after going back, later steps happen again unless something else is done", async () => {
  const sandbox = await open({ steps: [{ at: 100, produce: 1 }, { at: 200, produce: 2 }, { at: 300 }] });
  await sandbox.goBackTo(150);
  expect(await leos(sandbox)).toEqual([1, 1, 1]);
  expect((await sandbox.state()).stepsAhead).toBe(1);
  await sandbox.run(150);
  expect(await leos(sandbox)).toEqual([3, 3, 3]);
  await sandbox.goBackTo(150);
  await sandbox.act({ kill: 3 });
  await sandbox.run(150);
  expect(sandbox.story().steps).toEqual([{ at: 100, produce: 1 }, { at: 150, kill: 3 }, { at: 300 }]);
  expect(await leos(sandbox)).toEqual([1, 1, 1]);
});

test("a step can be put into the middle of a drill's own wait", async () => {
  const sandbox = await open({ steps: [{ kill: 1 }, { until: { leader: 2 } }, { produce: 1 }] });
  await sandbox.goBackTo(500);
  await sandbox.act({ kill: 2 });
  await sandbox.run(2500);
  expect((await sandbox.state()).frame.pictures[0].leader).toBe(3);
  const file = sandbox.file();
  expect(await sandbox.count()).toEqual(await replayDrill(parseDrill(file, "mine.yaml"), 1));
});

test("a message behind a cut stays on its way until the link is healed, and never arrives", async () => {
  const sandbox = await open();
  await sandbox.act({ cut: [1, 3] });
  await write(sandbox, "1");
  await sandbox.run(100);
  const [stuck, ...others] = (await sandbox.state()).frame.messages;
  expect(stuck).toMatchObject({ name: "Fetch", isAnswer: true, from: 1, to: 3, fate: "travelling" });
  expect(others).toEqual([]);
  await sandbox.act({ heal: true });
  await sandbox.run(1000);
  expect((await sandbox.state()).messages.find(({ id }) => id === stuck.id)).toMatchObject({
    fate: "dropped",
    effects: [],
  });
});

test("routine messages are hidden until they are asked for, and one that changes something never is", async () => {
  const sandbox = await open();
  await sandbox.run(1000);
  expect(await sandbox.nextMessage()).toBe(false);
  sandbox.showsRoutine = true;
  expect((await sandbox.state()).messages.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["heartbeat", "Fetch"]),
  );
  sandbox.showsRoutine = false;
  await sandbox.act({ pause: 3 });
  await sandbox.run(2500);
  await sandbox.act({ resume: 3 });
  expect(told(await stepTo(sandbox, ({ name }) => name === "heartbeat"))).toBe("broker 3 is unfenced");
});

test("an answer that a fault has turned into an error shows that error", async () => {
  const sandbox = await open();
  await sandbox.act({ fail: { request: "Produce", error: "INVALID_RECORD" } });
  await write(sandbox);
  const answer = await stepTo(sandbox, ({ name, isAnswer }) => name === "Produce" && isAnswer);
  expect(answer.fields).toContainEqual(["error", "INVALID_RECORD"]);
  expect((await sandbox.state()).answer.outcome).toBe("refused");
});

test("a loss gets remedies, and the story under one of them loses nothing", async () => {
  const sandbox = await open();
  await sandbox.act({ isolate: 1 });
  await write(sandbox, "1", "paid");
  await sandbox.run(3000);
  expect((await sandbox.state()).ledger.lost).toBe(1);
  expect((await sandbox.count()).lost).toMatchObject([{ value: "paid" }]);
  await sandbox.searchRemedies();
  const {
    remedies: [{ set }],
    search,
  } = (await sandbox.state()).ending;
  expect(search).toMatch(/in [1-9]\d+ replays/);
  expect(set).toEqual({ acks: "all" });
  const tried = await Sandbox.open({ name: "tried.yaml", text: sandbox.file(set) });
  expect((await tried.count()).ledger).toMatchObject({ sent: 1, lost: 0 });
});

test("a transaction can begin beside a producer whose settings would not allow one", async () => {
  const producer = { acks: 1, retries: 0, "enable.idempotence": false, "max.in.flight.requests.per.connection": 9 };
  const sandbox = await open({ producer });
  await sandbox.beginTransaction();
  await sandbox.produce({ topic: "t", partition: 0, acks: "all", value: "" }, "tx");
  await sandbox.act({ commit: "tx" });
  expect((await sandbox.count()).ledger).toMatchObject({ acked: 1, torn: 0 });
});

test("what cannot be done is refused, and leaves the story as it was", async () => {
  const sandbox = await open();
  await write(sandbox);
  const before = sandbox.file();
  await expect(sandbox.changeSettings({ "min.insync.replica": 2 })).rejects.toThrow('"min.insync.replicas"');
  await expect(sandbox.changeSettings({ "compression.type": "zstd" })).rejects.toThrow("cannot compress with zstd");
  await expect(sandbox.act({ leave: "nobody" })).rejects.toThrow("has not joined");
  await expect(sandbox.load({ name: "x.yaml", text: "steps:\n  - kill: 9" })).rejects.toThrow("x.yaml:2:");
  await expect(open({ apps: { a: { run: "true", reads: "t" } } })).rejects.toThrow("the page runs no commands");
  expect(sandbox.file()).toBe(before);
});

test("each source file that a message names exists, and reports the events that are listed for it", () => {
  for (const [file, kinds] of Object.entries(DECIDED_IN)) {
    const source = readFileSync(new URL(file, PACKAGES), "utf8");
    expect(
      kinds.filter((kind) => !source.includes(`"${kind}"`)),
      file,
    ).toEqual([]);
  }
  const handlers = ["heartbeat", ...HANDLERS.map(({ api }) => api.name).filter((name) => !name.endsWith("Acls"))];
  expect(handlers.map(handlerOf).filter((file) => !existsSync(new URL(file, PACKAGES)))).toEqual([]);
});
