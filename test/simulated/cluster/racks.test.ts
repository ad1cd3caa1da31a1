import { checkCluster, readCluster } from "@tidemark/check";
import { dealRacks, racksProblem } from "@tidemark/cluster";
import { assignmentsOf, parseDrill } from "@tidemark/drills";
import { expect, test } from "vitest";
import { Stage, storiesOn } from "../../support/stage.ts";

class RackStage extends Stage {
  static brokers = 4;
  static racks = { east: [1, 2], west: [3], north: [4] };
}

const story = storiesOn(RackStage);

test(
  "a broker's rack is in the metadata, and a new topic has a replica in each rack",
  story(async ({ admin }) => {
    expect((await admin.listBrokers()).map(({ rack }) => rack)).toEqual(["east", "east", "west", "north"]);
    await admin.createTopic("t", { partitions: 6, replicationFactor: 3, config: { "min.insync.replicas": 2 } });
    const [{ partitions }] = await admin.describeTopics(["t"]);
    for (const { replicas } of partitions) expect(replicas).toEqual(expect.arrayContaining([3, 4]));
    expect(checkCluster(await readCluster(admin, undefined, expect.unreachable))).toMatchObject({
      passed: true,
      topics: [{ survivesRacks: { writes: 1, data: 1 } }],
    });
  }),
);

test(
  "check knows the rack of a broker that is down, and what one more stop would do",
  story(async ({ admin, act }) => {
    await admin.createTopic("t", { assignment: [[1, 3, 4]], config: { "min.insync.replicas": 2 } });
    await act("stop", "west");
    const { topics, brokers } = checkCluster(await readCluster(admin, undefined, expect.unreachable));
    expect(topics[0]!.survivesRacks).toEqual({ writes: 1, writesNow: 0, data: 1 });
    expect(brokers.map(({ ifStopped }) => ifStopped.underMinIsr)).toEqual([["t-0"], [], [], ["t-0"]]);
  }),
);

test(
  "an action on a rack hits each of the rack's brokers that is in a state for it",
  story(async ({ cluster, act }) => {
    const states = () => cluster.brokerIds.map((id) => cluster.state(id)).join();
    expect(await act("kill", "EAST")).toBe("rack east is killed (brokers 1 and 2)");
    expect(states()).toBe("down,down,up,up");
    expect(await act("kill", "east")).toBe("broker 1 is already down; broker 2 is already down");
    await expect(act("pause", "east")).rejects.toThrow("Start it first");
    await act("start", 2);
    await act("pause", "east");
    expect(states()).toBe("down,paused,up,up");
    await expect(act("kill", "south")).rejects.toThrow("Choose from 1, 2, 3, 4, controller, east, west, north");
  }),
);

test(
  "an isolated rack keeps the links between its own brokers",
  story(async ({ cluster, act }) => {
    const cuts = () => cluster.faults().cuts.map((link) => link.join("-"));
    await act("isolate", "east");
    expect(cuts()).toEqual(["1-3", "1-4", "1-controller", "2-3", "2-4", "2-controller"]);
    await act("heal");
    await act("cut", "east", "west");
    await act("cut", "east", 1);
    expect(cuts()).toEqual(["1-3", "2-3", "2-1"]);
    await expect(act("cut", "west", 3)).rejects.toThrow("There is no link");
  }),
);

test("racks are dealt in turn, and a layout that makes no sense is refused", () => {
  expect(dealRacks(["a", "b"], 5)).toEqual({ a: [1, 3, 5], b: [2, 4] });
  expect(() => dealRacks(["a", ""], 3)).toThrow("cannot name a rack");
  expect(racksProblem({ a: [1, 2], b: [2, 3] }, 3)).toContain("Broker 2 is listed twice");
  expect(racksProblem({ a: [1], b: [3] }, 3)).toContain("Broker 2 is in no rack");
  expect(racksProblem({ a: [1], A: [2] }, 2)).toContain("differ only in case");
  expect(racksProblem({ leader: [1] }, 1)).toContain("means something else");
});

test("a drill places replicas by rack, and a mistake about racks is reported with its line", () => {
  const parse = (text: string) => parseDrill(`racks: { east: [1, 2], west: [3, 4] }\n${text}`, "d.yaml");
  const drill = parse("topic: { partitions: 4, replicationFactor: 2 }\nsteps: [cut: [east, west], power-off: west]");
  expect(assignmentsOf(drill).map((ids) => ids.join(""))).toEqual(["14", "32", "23", "41"]);
  expect(() => parse("steps: [kill: esat]")).toThrow(/d.yaml:2: .*Did you mean "east"/);
  expect(() => parse("brokers: 5\nsteps: [heal]")).toThrow("d.yaml:1: Broker 5 is in no rack");
  expect(() => parse("steps: [join: east]")).toThrow("east is a rack");
});
