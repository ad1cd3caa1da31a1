import { ACTIONS } from "@tidemark/cluster";
import { Dice, FAULT_NAMES, RandomStory } from "@tidemark/simulator";

/** Broker 4 is never hit, so that its memory shows what hours of other nodes' failures leave behind. */
const NODES = [1, 2, 3, "controller"];

/** The faults of a process or a link that kill nothing, such as `pause` and `cut`. */
const MILD_FAULTS = FAULT_NAMES.filter(
  (name) => ["node", "end"].includes(ACTIONS[name].takes[0]) && !ACTIONS[name].repairedBy.includes("start"),
);

/** A paused coordinator may drop a member and refuse its commit. A `commit` step would end the drill there. */
const join = (member) => ({
  join: { member, config: { "enable.auto.commit": true, "auto.commit.interval.ms": 2000 } },
});

const pay = (topic) => ({ produce: { topic, producer: "bank", count: 2 } });

/** In each round a transaction ends while up to three nodes die. Then all is repaired, and writes must resume. */
export function chaosSteps(seed, kills) {
  const dice = new Dice(seed);
  const story = new RandomStory(dice, { victims: NODES, peers: NODES, delaysMs: [50, 800] });
  const steps = [join("a"), join("b"), { traffic: { perSecond: 2000 } }, { until: { acked: 200 } }];
  for (let killsLeft = kills; killsLeft > 0;) {
    const ending = { [dice.pick(["commit", "commit", "abort"])]: { producer: "bank", await: false } };
    steps.push({ begin: "bank" }, pay("debits"), pay("credits"), ending);
    if (dice.chance(0.8)) steps.push(story.inflict(story.drawFault(dice.pick(MILD_FAULTS))));
    for (let deaths = Math.min(dice.int(1, 3), killsLeft); deaths > 0; deaths--, killsLeft--) {
      steps.push({ wait: dice.int(0, 400) }, story.inflict(story.drawFault("kill")));
    }
    steps.push({ wait: dice.int(0, 2500) }, ...story.repairAll());
    steps.push({ until: { newAcks: 200, timeoutMs: 60_000 } });
  }
  return steps;
}
