// What a group does in a random drill, and the settings under which it skips records or reads them again.

export function randomGroupSettings(dice) {
  const consumer = {
    "auto.offset.reset": dice.pick(["earliest", "latest"]),
    "group.protocol": dice.pick(["classic", "consumer"]),
    "metadata.max.age.ms": dice.pick([500, 4000]),
    ...(dice.chance(0.3) && { "enable.auto.commit": true, "auto.commit.interval.ms": 700 }),
    ...(dice.chance(0.4) && { "max.poll.interval.ms": 1500 }),
  };
  return { consumer, cluster: { "offsets.retention.minutes": 1, "offsets.retention.check.interval.ms": 5000 } };
}

/** The moves of a group's members, for random-drill.ts. `isCalm` tells whether every node is running. */
export function groupMoves(dice, { write, isCalm, restartAll, canDeleteRecords, canDeleteTopic }) {
  const members = new Set();
  const join = (member) => {
    if (members.has(member)) return [];
    members.add(member);
    return [{ join: { member, msPerRecord: dice.pick([0, 0, 0, 300]) } }, { wait: dice.pick([500, 1500]) }];
  };
  const settled = () => ["heal", { until: { members: members.size } }];
  const end = (member, step) => {
    const before = step === "crash" ? [] : settled();
    if (step !== "commit") members.delete(member);
    return [...before, { [step]: member }];
  };
  const comeOrGo = () => {
    const member = dice.pick(["a", "b"]);
    return members.has(member)
      ? end(member, isCalm() ? dice.pick(["commit", "leave", "crash"]) : "crash")
      : join(member);
  };
  const commitAndCrash = () =>
    isCalm()
      ? [...join("a"), write(4, false), { wait: 100 }, ...end("a", "commit"), { wait: 50 }, ...end("a", "crash")]
      : [];
  const absence = () => {
    const steps = [
      ...restartAll(),
      ...join("a"),
      write(2),
      { wait: 700 },
      ...[...members].flatMap((member) => end(member, "leave")),
    ];
    return [...steps, write(dice.int(1, 12)), { wait: dice.pick([1000, 70_000]) }, ...join("a")];
  };
  const stuckMember = () => [...join("a"), { pause: "a" }, write(3), ...join("b"), { wait: 4000 }, { resume: "a" }];
  const deleteRecords = () => (canDeleteRecords ? [...restartAll(), { wait: 2500 }, { "delete-records": "all" }] : []);
  const deleteTopic = () => {
    if (!canDeleteTopic) return [];
    const stuck = [...members].filter(() => dice.chance(0.5));
    const [pauses, resumes] = ["pause", "resume"].map((step) => stuck.map((member) => ({ [step]: member })));
    return [
      ...restartAll(),
      { traffic: "stop" },
      ...pauses,
      write(2),
      "delete-topic",
      write(dice.int(1, 14)),
      ...resumes,
    ];
  };
  const grow = () => [...restartAll(), { "add-partitions": 1 }, write(4)];
  return {
    join,
    all: [
      comeOrGo,
      comeOrGo,
      comeOrGo,
      comeOrGo,
      commitAndCrash,
      absence,
      stuckMember,
      deleteRecords,
      deleteTopic,
      grow,
    ],
  };
}
