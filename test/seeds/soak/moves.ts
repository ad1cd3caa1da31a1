import { ACTIONS, type ActionName } from "@tidemark/cluster";
import type { NodeId } from "@tidemark/runtime";
import type { Move, Nemesis } from "./nemesis.ts";

async function repairLater(n: Nemesis, fault: ActionName, victim: NodeId): Promise<void> {
  for (const repair of ACTIONS[fault].repairedBy) {
    await n.wait(10, 12_000);
    await (ACTIONS[repair].takes.length > 0 ? n.act(repair, victim) : n.act(repair));
  }
}

/** One fault, which is repaired after a while. `aim` chooses its arguments. */
const fault =
  (name: ActionName, aim: (n: Nemesis) => [NodeId, ...(NodeId | "clients")[]]): Move =>
  async (n) => {
    const args = aim(n);
    await n.act(name, ...args);
    await repairLater(n, name, args[0]);
  };

/** Several link and disk faults, which are healed together. */
const forAWhile =
  (begin: (n: Nemesis) => Promise<void>): Move =>
  async (n) => {
    await begin(n);
    await n.wait(50, 12_000);
    await n.act("heal");
  };

function twoBrokers(n: Nemesis): [number, number] {
  const first = n.broker();
  return [first, n.dice.pick(n.cluster.brokerIds.filter((id) => id !== first))];
}

/** Makes a replica the leader, if it is in sync, with nobody failing. */
async function handOver(n: Nemesis, state = n.partition(), heir = n.dice.pick(state.replicas)): Promise<void> {
  const { topic, partition, replicas } = state;
  n.ask("reassign", { partitions: [{ topic, partition, replicas: [...new Set([heir, ...replicas])] }] });
  await n.wait(10);
  n.ask("elect-leaders", { type: "preferred" });
}

/** What may happen to a cluster without costing a committed record. */
export const MOVES: Record<string, Move> = {
  kill: fault("kill", (n) => [n.crashable()]),
  async killDuringWrite(n) {
    const broker = n.crashable();
    n.cluster.disk(broker).writesUntilCrash = n.dice.int(1, 6);
    await n.wait(3000);
    await repairLater(n, "kill", broker);
  },
  killController: fault("kill", () => ["controller"]),
  async stop(n) {
    const broker = n.broker();
    if (n.cluster.state(broker) !== "up" || !n.cluster.broker(broker)?.server.isOpen) return;
    await fault("stop", () => [broker])(n);
  },
  pause: fault("pause", (n) => [n.dice.chance(0.25) ? "controller" : n.broker()]),
  async cutPower(n) {
    if (n.flaky === undefined) return;
    await n.act("kill", n.flaky);
    n.noteDataLoss(n.flaky);
    n.cluster.disk(n.flaky).cutPower({ ragged: n.dice.chance(0.5) });
    await repairLater(n, "power-off", n.flaky);
  },
  fillDisk: fault("fill-disk", (n) => [n.crashable()]),
  cut: fault("cut", twoBrokers),
  cutController: fault("cut", (n) => [n.broker(), "controller"]),
  cutClients: fault("cut", (n) => [n.broker(), "clients"]),
  isolate: fault("isolate", (n) => [n.broker()]),
  delay: fault("delay", (n) => [...twoBrokers(n), Math.ceil(n.dice.anyScale(5, 3000))]),
  delayController: fault("delay", (n) => [n.broker(), "controller", Math.ceil(n.dice.anyScale(5, 3000))]),
  dropAcks: fault("drop-acks", (n) => [n.broker()]),
  slowDisk: fault("slow-disk", (n) => [n.broker(), Math.ceil(n.dice.anyScale(5, 6000))]),
  async resetConnections(n) {
    for (let count = n.dice.int(1, 8); count > 0; count--) n.world.network.resetAny();
  },
  handOver: (n) => handOver(n),
  async reassign(n) {
    const { topic, partition } = n.partition();
    n.ask("reassign", {
      partitions: [{ topic, partition, replicas: n.dice.shuffled(n.cluster.brokerIds).slice(0, 3) }],
    });
  },

  /** Leaders come and go while none can reach another, so each log gains epochs that the others lack. */
  musicalChairs: forAWhile(async (n) => {
    const ids = n.cluster.brokerIds;
    for (const a of ids) for (const b of ids.filter((id) => id > a)) await n.act("cut", a, b);
    const state = n.partition();
    for (let turns = n.dice.int(2, 8); turns > 0; turns--) {
      await n.wait(200, 800);
      await handOver(n, state);
    }
    if (n.dice.chance(0.7)) await n.act("heal");
  }),

  /** Every broker dies, one after another. They return with old high watermarks, and the first to die is slow. */
  blackout: forAWhile(async (n) => {
    if (n.flaky !== undefined) return;
    const victims = n.dice.shuffled(n.cluster.brokerIds);
    for (const broker of victims) {
      await n.act("kill", broker);
      await n.wait(2000, 6000);
    }
    await n.act("slow-disk", victims[0]!, n.dice.int(10, 2000));
    for (const broker of victims) {
      await n.act("start", broker);
      await n.wait(10, 1000);
    }
  }),

  /** A follower that is a little behind may join the ISR just as leadership moves to a replica that cannot commit. */
  lateJoiner: forAWhile(async (n) => {
    const state = n.partition();
    const { replicas, leader } = state;
    const [heir, late] = n.dice.shuffled(replicas.filter((id) => id !== leader)) as [number, number];
    if (leader < 0) return;
    await n.act("cut", late, "controller");
    await n.wait(3500);
    await n.act("slow-disk", late, 3000);
    await n.wait(100, 1000);
    await n.cluster.setFaults({ ...n.cluster.faults(), cuts: [] });
    await n.wait(100);
    await n.act("cut", leader, heir);
    await handOver(n, state, heir);
  }),

  /** A follower falls behind while the leader's ISR proposals are slow to reach the controller. */
  slowProposals: forAWhile(async (n) => {
    const release = n.holdProposals(() => n.dice.anyScale(100, 8000));
    await n.act("cut", ...twoBrokers(n));
    await n.wait(4000, 10_000);
    release();
  }),

  /** A follower dies just as it is proposed for the ISR, and is back on a new disk before the proposal arrives. */
  async replaceDisk(n) {
    const { topic, partition, replicas, leader } = n.partition();
    const broker = n.crashable(n.dice.pick(replicas.filter((id) => id !== leader)));
    await n.act("kill", broker);
    let proposed = false;
    const release = n.holdProposals((_, { isr }) => {
      proposed ||= isr.some(({ brokerId }) => brokerId === broker);
      return proposed ? n.dice.between(4000, 8000) : 0;
    });
    await n.act("start", broker);
    await n.wait(100, 600);
    await n.act("kill", broker);
    await n.wait(3500);
    if (n.mayLoseDisk(broker)) await n.act("wipe-disk", broker);
    const current = n.cluster.store.image.partition(topic, partition)?.leader ?? -1;
    if (current >= 0 && current !== broker) await n.act("delay", current, broker, n.dice.int(1, 3000));
    await n.act("start", broker);
    await n.wait(5000);
    release();
    await n.act("heal");
  },
};
