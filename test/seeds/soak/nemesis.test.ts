import { runAction } from "@tidemark/cluster";
import { sleep } from "@tidemark/runtime";
import { expect, test } from "vitest";
import { simulate } from "@tidemark/simulator";
import { Nemesis } from "./nemesis.ts";

test("a fenced broker keeps its disk while a heartbeat of its dead process waits at a paused controller", () =>
  simulate(1, async (world) => {
    const cluster = await world.startCluster({ brokers: 2, settings: {} });
    const nemesis = new Nemesis(world, cluster);
    const wait = (ms) => sleep(world.env.clock, ms);
    const isFenced = () => cluster.store.image.brokers.get(2).fenced;

    await runAction(cluster, "cut", [2, "controller"]);
    await wait(5000);
    expect([isFenced(), nemesis.mayLoseDisk(2)]).toEqual([true, true]);

    await runAction(cluster, "pause", ["controller"]);
    await runAction(cluster, "heal");
    await wait(1000);
    await runAction(cluster, "kill", [2]);
    await wait(10_000);
    expect([isFenced(), nemesis.mayLoseDisk(2)]).toEqual([true, false]);

    await runAction(cluster, "resume", ["controller"]);
    expect(nemesis.mayLoseDisk(2)).toBe(false);
    await wait(100);
    expect([isFenced(), nemesis.mayLoseDisk(2)]).toEqual([false, false]);
    await wait(5000);
    expect([isFenced(), nemesis.mayLoseDisk(2)]).toEqual([true, true]);
  }));
