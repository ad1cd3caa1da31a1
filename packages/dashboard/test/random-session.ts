// Plays the part of a user who presses the sandbox's buttons at random.
import { Dice } from "@tidemark/simulator";
import { Sandbox } from "../src/sandbox/sandbox.ts";

const SETTINGS = [
  { "min.insync.replicas": 1 },
  { "unclean.leader.election.enable": true },
  { "eligible.leader.replicas.enable": true },
  { "replica.truncation.policy": "high-watermark" },
  { "isolation.level": "read_committed" },
  { "group.protocol": "consumer" },
  { "flush.messages": 1 },
];

const NEW_CLUSTERS = [
  { topic: { name: "orders", config: { "min.insync.replicas": 2 } }, producer: { acks: "all" }, steps: [{ at: 0 }] },
  { topic: { partitions: 2 }, producer: { acks: 1 }, steps: [{ produce: 3 }, { cut: [1, 2] }, { produce: 2 }] },
  {
    brokers: 4,
    topics: { a: {}, b: {} },
    producer: { "enable.idempotence": false },
    steps: [{ join: "z" }, { produce: 4 }],
  },
];

/** `look` is called wherever the page would be drawn. */
export async function playAtRandom(seed: number, { moves = 25, look = async (_sandbox) => {} } = {}) {
  const dice = new Dice(seed);
  const sandbox = await Sandbox.open({ name: "start.yaml", text: JSON.stringify(dice.pick(NEW_CLUSTERS)) });
  for (let move = 0; move < moves; move++) {
    const { atMs, frame, overview, members, transactions, traffic } = await sandbox.state();
    const { topic, partition } = dice.pick(overview.tiles.filter((tile) => !tile.topic.startsWith("__")));
    const node = dice.pick(frame.nodes);
    const [broker, other] = dice.shuffled([1, 2, 3]);
    const write = { topic, partition, acks: dice.pick(["0", "1", "all"]), value: dice.pick(["", "7", "<b>é"]) };
    const produce = () => sandbox.produce(write);
    const act = (deed) => () => sandbox.act(deed);
    const [member, [transaction]] = [dice.pick(members), transactions];
    const byState = { up: ["kill", "stop", "pause", "isolate"], paused: ["resume", "kill"], down: ["start"] };
    const choices = [
      ...Array(4).fill(produce),
      ...Array(3).fill(act({ [dice.pick(byState[node.state])]: node.id })),
      act({ [dice.pick(["power-off", "wipe-disk", "drop-acks", "fill-disk"])]: broker }),
      act({ cut: [broker, dice.pick([other, "controller", "clients"])] }),
      act(dice.pick([{ delay: [broker, other, 100] }, { "slow-disk": [broker, 1000] }])),
      act(
        dice.pick([
          { hold: { request: "Produce" } },
          { release: true },
          { fail: { request: "Produce", error: "NOT_ENOUGH_REPLICAS" } },
        ]),
      ),
      act({ heal: true }),
      () => sandbox.traffic(!traffic, topic),
      () => sandbox.configure(topic, "min.insync.replicas", String(broker)),
      () => sandbox.join(`m${move}`, topic),
      member
        ? act({ [dice.pick(["commit", "leave", "crash", member.isPaused ? "resume" : "pause"])]: member.name })
        : produce,
      !transaction?.isOpen
        ? () => sandbox.beginTransaction()
        : dice.pick([
            () => sandbox.produce(write, transaction.producer),
            act({ [dice.pick(["commit", "abort"])]: transaction.producer }),
          ]),
      dice.pick([
        () => sandbox.goBackTo(dice.between(atMs / 2, atMs)),
        () => sandbox.changeSettings(dice.pick(SETTINGS)),
      ]),
    ];
    await dice.pick(choices)();
    await look(sandbox);
    for (let steps = dice.pick([0, 0, 1, 3, 8]); steps > 0; steps--)
      await sandbox.nextMessage().then(() => look(sandbox));
    if (dice.chance(0.3)) await sandbox.run(dice.anyScale(1, 4000)).then(() => look(sandbox));
  }
  return sandbox;
}
