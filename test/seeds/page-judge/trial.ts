// One seed of the page's judge: a random story, shown in the sandbox, a recording or the live view, by turns.
import { Admin } from "@tidemark/client";
import { LiveView, recordDrills } from "@tidemark/dashboard";
import { formatDrill, runDrill } from "@tidemark/drills";
import { partitionName } from "@tidemark/protocol";
import { background, ExplainedError, sleep } from "@tidemark/runtime";
import { Dice, simulate } from "@tidemark/simulator";
import { describeEvent } from "@tidemark/wording";
import { playAtRandom } from "../../../packages/dashboard/test/random-session.ts";
import { randomDrill } from "../support/random-drill.ts";
import { judgeLedger, marksJudge } from "./counts.ts";
import { at, demand, Falsehood } from "./demand.ts";
import { judgeFrame, judgeTiles } from "./frames.ts";
import { latest } from "./onlooker.ts";

const UNLIMITED = { limitMs: Infinity };
const PAST_MOMENTS = 30;

const truthOf = ({ time }) => latest.onlooker.truths.get(time);
const stamp = ({ time }) => `at ${(time - latest.onlooker.truths.keys().next().value).toFixed(3)} ms`;

function judgeMoment(shown, count, isPast, rules) {
  at(`${isPast ? "looking back, " : ""}${stamp(shown.frame)}`, () => {
    const truth = truthOf(shown.frame);
    judgeFrame(shown.frame, truth, { count, isPast });
    judgeTiles(shown, truth);
    if (rules) judgeLedger(shown.ledger, truth, { ...rules, count });
  });
}

/** Drags the slider to random places, each time with another partition on show. */
function lookBack(view, dice, count) {
  const truths = [...latest.onlooker.truths.values()];
  for (let turn = 0; turn < PAST_MOMENTS; turn++) {
    const { time, partitions } = dice.pick(truths);
    const focus = {
      partition: dice.pick([...partitions.keys()]),
      around: dice.chance(0.2) ? dice.int(0, 30) : undefined,
    };
    judgeMoment(view.pastAt(time, focus), count, true);
  }
}

async function recording(seed, count, tell) {
  const drill = randomDrill(seed);
  tell(() => formatDrill(drill));
  const record = (world) => recordDrills(world.startCluster, [drill], { ranOn: "", lenient: true });
  const [{ story }] = await simulate(seed, record, UNLIMITED);
  const [end, { reads }] = [truthOf(story.frames.at(-1)), latest.onlooker];
  demand(story.stepEnds.length === story.steps.length, "a step has no frame");
  const all = [...end.partitions.keys()].filter((name) => name.startsWith("drill-"));
  demand(story.partitions.all === all.length, `the topic has ${all.length} partitions`);
  demand(all.length > 6 || story.partitions.inputs.includes(all.at(-1)), `${all.at(-1)} is not shown`);
  for (const frame of story.frames) {
    const truth = truthOf(frame);
    // The last picture may be drawn again, to show a harmed record.
    const seen = { count, isPast: truth === end, marksIn: marksJudge({ truth, end, reads, count }) };
    at(stamp(frame), () => judgeFrame(frame, truth, seen));
  }
}

/** A random drill breaks the cluster, while the demo runs and someone presses Produce. */
async function liveView(seed, count, tell) {
  const [drill, dice] = [randomDrill(seed), new Dice(seed)];
  tell(() => formatDrill(drill));
  const rules = { isOwn: ({ value }) => /^[dp]\d+$/.test(value), isPlain: true };
  let [view, isOver] = [undefined, false];
  const press = async (env) => {
    while (!isOver) {
      const write = { topic: dice.pick(["demo", "twin"]), partition: 0, acks: dice.pick(["0", "1", "all"]), value: "" };
      background(env, view.produce(write).catch(unlessExplained));
      await sleep(env.clock, dice.anyScale(100, 3000));
    }
  };
  const onStart = async ({ cluster }) => {
    // A topic can have only one ledger, and the drill's topic has one already, so the page writes to a twin of it.
    const admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
    await admin.createTopic("twin", { ...drill.topic, partitions: 1 }).finally(() => admin.close());
    view = new LiveView(cluster, { acks: dice.pick(["1", "all"]), "enable.idempotence": "false" }, cluster.events);
    await view.startTraffic();
    await view.watcher.sample();
    for (const partition of ["demo-0", "twin-0", "drill-0"]) {
      view.watch({ partition }, (state) => judgeMoment(state, count, false, partition === "demo-0" && rules));
    }
    background(cluster.env, press(cluster.env));
  };
  const onEnd = async () => {
    isOver = true;
    lookBack(view, dice, count);
    await view.close();
  };
  await simulate(seed, (world) => runDrill(world.startCluster, drill, { lenient: true, onStart, onEnd }), UNLIMITED);
}

function unlessExplained(error) {
  if (!(error instanceof ExplainedError)) throw error;
}

async function sandbox(seed, count, tell) {
  const dice = new Dice(seed);
  const look = async (played) => {
    const { tiles } = (await played.state()).overview;
    played.focus = { partition: partitionName(dice.pick(tiles)) };
    const state = await played.state();
    tell(() => played.file());
    const rules = { isOwn: () => true, isPlain: state.transactions.length === 0 };
    judgeMoment(state, count, false, !state.ending && rules);
  };
  lookBack(await playAtRandom(seed, { look }), dice, count);
}

const playOf = (seed) => [sandbox, recording, liveView][seed % 3];

/** A mutant shows in only one of the three sources, so the hunt for it skips the other seeds. */
export const isFor = (seed, { seenIn }) => playOf(seed).name === seenIn;

export async function runTrial(seed) {
  const counts = {};
  const count = (name) => (counts[name] = (counts[name] ?? 0) + 1);
  const play = playOf(seed);
  latest.isSandbox = play === sandbox;
  let told, failure;
  await play(seed, count, (write) => (told = write)).catch((error) => {
    if (!(error instanceof Falsehood)) throw new Error(`Seed ${seed} could not be run.`, { cause: error });
    failure = `in the ${play.name}, ${error.message}`;
  });
  const events = () => {
    const [start] = latest.onlooker.truths.keys();
    return latest.onlooker.cluster.events.map((event) => `${(event.time - start).toFixed(3)} ${describeEvent(event)}`);
  };
  return { failure, counts, story: () => [told(), ...events()] };
}
