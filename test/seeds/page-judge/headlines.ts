// What must be so for each headline, and for the tile that bears its name, to be true.
import { demand, same } from "./demand.ts";

const leaderOf = ({ state, replicas }) => replicas.find(({ broker }) => broker === state.leader);

/** Whether the leader that the controller chose is running, and knows that it leads in this epoch. */
export const hasBegun = (truth) => leaderOf(truth)?.leader.epoch === truth.state.leaderEpoch;

/** Whether the leader has another record at this offset, or ends before it. A cleaned record is not lacking. */
export function lacks(leader, { offset, epoch }) {
  const own = leader.records.find((one) => one.offset === offset && !(offset < leader.logStartOffset));
  return own ? own.epoch !== epoch : offset >= leader.leo;
}

/** Whether the leader once had another record there. If it has cleaned that away, the page may not know. */
export const onceDiffered = ({ history }, { offset, epoch }) => (history[offset]?.epoch ?? epoch) !== epoch;

/** In two cases the page may fairly call a replica either way. For those, `isCalled` tells which way it chose. */
function factsOf(truth, isCalled) {
  const { state, replicas, minIsr } = truth;
  const leader = leaderOf(truth);
  const those = (test) => replicas.filter(test).map(({ broker }) => broker);
  const isKept = (replica, { offset }) => offset >= Math.max(replica.logStartOffset ?? 0, leader.logStartOffset ?? 0);
  return {
    leader,
    serving: those((one) => one.leader),
    hasHeard: hasBegun(truth) && same(leader.leader.isr, state.isr) && leader.leader.minIsr === minIsr,
    stale: those(
      (one) => one !== leader && (one.believesItLeads || (one.isFrozenInShutdown && isCalled("twoLeaders", one))),
    ),
    diverged: () =>
      those((one) =>
        one.records.some(
          (record) =>
            (isKept(one, record) && lacks(leader, record)) ||
            (isCalled("diverged", one) && onceDiffered(truth, record)),
        ),
      ),
    missing: those(({ broker }) => !state.isr.includes(broker) && !state.adding.includes(broker)),
    away: those(({ broker, isUp }) => state.isr.includes(broker) && !isUp),
    moving: those(({ broker }) => !state.isr.includes(broker)),
    awaited: () =>
      those(
        ({ broker }) =>
          leader.leader.isr.includes(broker) && leader.leader.followers.get(broker) <= leader.highWatermark,
      ),
  };
}

/** The headlines, worst first. Each function returns whether the headline is true, and the brokers it must name. */
const CLAIMS = {
  unconfirmed: ({ leader, serving }) => [!leader && serving.length > 0, serving],
  offline: ({ leader, serving }, { state }) => [!leader && serving.length === 0, [...state.isr, ...state.elr]],
  leaderAway: ({ leader }) => [leader && !leader.isUp, [leader?.broker]],
  unheard: ({ leader, hasHeard }) => [leader?.isUp && !hasHeard, [leader?.broker]],
  twoLeaders: ({ hasHeard, stale }) => [hasHeard && stale.length > 0, stale],
  diverged: ({ hasHeard, diverged }) => [hasHeard && diverged().length > 0, hasHeard && diverged()],
  belowMinIsr: ({ hasHeard, leader }, { state }) => [hasHeard && leader.leader.refusesAcksAll, state.isr],
  waiting: ({ hasHeard, leader, awaited }) => [hasHeard && leader.highWatermark < leader.leo, hasHeard && awaited()],
  underReplicated: ({ hasHeard, missing }) => [hasHeard && missing.length > 0, missing],
  followerAway: ({ hasHeard, away }) => [hasHeard && away.length > 0, away],
  reassigning: ({ hasHeard, moving }) => [hasHeard && moving.length > 0, moving],
  inSync: ({ hasHeard }) => [hasHeard, []],
};

/** A headline must be true, and no worse headline may be true. A tile passes no `brokers`, since it names none. */
export function judgeHeadline({ situation, brokers }, truth) {
  const facts = factsOf(truth, (name, { broker }) => situation === name && (brokers?.includes(broker) ?? true));
  const [isTrue, named] = CLAIMS[situation](facts, truth);
  demand(isTrue, `"${situation}" is not so`);
  demand(!brokers || same(brokers, named), `"${situation}" names [${brokers}], and should name [${named}]`);
  // A healthy partition waits for a moment after every write, which the page need not point out.
  const worse = Object.keys(CLAIMS)
    .slice(0, Object.keys(CLAIMS).indexOf(situation))
    .filter((name) => name !== "waiting");
  const hidden = worse.find((name) => CLAIMS[name](facts, truth)[0]);
  demand(!hidden, `"${situation}" hides "${hidden}"`);
}
