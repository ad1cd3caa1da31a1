// Checks a frame, and the tiles beside it, against the truth of its moment.
import { meaningOf } from "@tidemark/dashboard";
import { isInternalTopic, partitionName } from "@tidemark/protocol";
import { at, demand, same } from "./demand.ts";
import { hasBegun, judgeHeadline, lacks, onceDiffered } from "./headlines.ts";

const find = (replica, { offset, epoch }) =>
  replica.records.find((one) => one.offset === offset && one.epoch === epoch);

/** Whether some broker would hand the record to a read_uncommitted consumer, and to a read_committed one. */
function readersOf(cell, { replicas }) {
  const isGiven = (replica, level) => {
    const copy = replica.leader && cell.offset >= replica.logStartOffset && find(replica, cell);
    const isLeftOut = copy && (copy.fate === "marker" || (level === 1 && copy.fate === "abort"));
    return Boolean(copy) && !isLeftOut && cell.offset < replica.leader.readableEnds[level];
  };
  return [0, 1].map((level) => replicas.some((replica) => isGiven(replica, level)));
}

/** For each meaning of a record, whether the page says that a read_uncommitted and a read_committed consumer get it. */
const READERS = {
  readable: [true, true],
  aborted: [true, false],
  unstable: [true, false],
  inTransaction: [true, undefined],
  marker: [false, false],
  unserved: [false, false],
  uncommitted: [false, false],
  unseen: [false, false],
  passed: [],
  diverged: [],
};

const FATES = { marker: "marker", open: "open", abort: "aborted" };

function judgeCell(cell, replica, picture, truth, seen) {
  const { state, marks = [] } = cell;
  const record = find(replica, cell);
  demand(record, "the replica does not hold it");
  // Null is a tombstone. Undefined is drawn as a question mark, which is allowed only when looking at the past.
  demand(cell.value === record.value || (cell.value === undefined && seen.isPast), `its value is ${record.value}`);
  const part = marks.find((mark) => Object.values(FATES).includes(mark));
  demand(
    part === FATES[record.fate] || (cell.isFateUnknown && seen.isPast),
    `it is marked ${part}, and is ${record.fate}`,
  );

  const leader = truth.replicas.find(({ broker }) => broker === truth.state.leader);
  if (hasBegun(truth))
    demand(
      state === "diverged" ? lacks(leader, cell) || onceDiffered(truth, cell) : !lacks(leader, cell),
      `it is called ${state}`,
    );
  if (hasBegun(truth) && state === "diverged") seen.striped.add(replica.broker);
  if (state === "committed") demand(truth.wasCommitted(cell), "no leader has committed it");
  if (state === "uncommitted") demand(!(cell.offset < replica.highWatermark), "it lies below its own high watermark");

  const [meaning, readers] = [meaningOf(cell, picture), readersOf(cell, truth)];
  const isTrue = READERS[meaning].every((can, level) => can === undefined || can === readers[level]);
  demand(isTrue, `it is called ${meaning}, and the two kinds of consumer can read it: ${readers.join(", ")}`);
  seen.count(`records ${meaning}`);
  seen.judgeMarks?.(cell, record, replica);
}

function judgeRow(row, replica, picture, truth, seen) {
  const { state } = truth;
  const set = state.isr.includes(row.broker) ? "isr" : state.elr.includes(row.broker) ? "elr" : "osr";
  const role =
    row.broker === state.leader
      ? "leader"
      : replica.believesItLeads || (replica.isFrozenInShutdown && row.role === "stale-leader")
        ? "stale-leader"
        : "follower";
  const right = {
    state: replica.process === "up" && !replica.isUp ? "silent" : replica.process,
    set,
    role,
    serves: Boolean(replica.leader),
    leo: replica.leo,
    ...("highWatermark" in replica && { highWatermark: replica.highWatermark }),
  };
  for (const [name, value] of Object.entries(right))
    demand(row[name] === value, `its ${name} is ${value}, not ${row[name]}`);
  const isDrawn = ({ offset }) => picture.columns.some(({ from, to }) => from === offset && to === from + 1);
  const undrawn = replica.records.find((one) => one.offset >= row.logStartOffset && isDrawn(one) && !find(row, one));
  // A past frame cannot draw a record that compaction removed before the page had read it.
  demand(!undrawn || (truth.isCompacted && seen.isPast), `offset ${undrawn?.offset} is not drawn`);
  for (const cell of row.records) at(`offset ${cell.offset}`, () => judgeCell(cell, replica, picture, truth, seen));
}

function judgePicture(picture, truth, seen) {
  const { state, replicas } = truth;
  const shown = [
    picture.leader ?? -1,
    picture.leaderEpoch,
    picture.isr,
    picture.minIsr,
    picture.rows.map(({ broker }) => broker),
  ];
  const right = [state.leader, state.leaderEpoch, state.isr, truth.minIsr, replicas.map(({ broker }) => broker)];
  demand(
    same(shown, right),
    `leader, epoch, ISR, min ISR and replicas are ${JSON.stringify(right)}, not ${JSON.stringify(shown)}`,
  );
  judgeHeadline(picture.headline, truth);
  seen.count(`pictures ${picture.headline.situation}`);
  if (hasBegun(truth)) {
    const { highWatermark } = replicas.find(({ broker }) => broker === state.leader);
    demand(
      picture.highWatermark === highWatermark,
      `the high watermark is drawn at ${picture.highWatermark}, not ${highWatermark}`,
    );
  }
  const striped = new Set();
  for (const [index, row] of picture.rows.entries()) {
    at(`broker ${row.broker}`, () => judgeRow(row, replicas[index], picture, truth, { ...seen, striped }));
  }
  // Someone who browses other offsets, or looks back at a log that has since been compacted, may see no striped record.
  const pointsAtNothing = picture.headline.situation === "diverged" && striped.size === 0 && !seen.isPast;
  demand(!pointsAtNothing, "the headline speaks of striped records, and none is drawn");
}

/** `seen.count` tallies what was judged. `seen.isPast` is true if the frame was drawn later than its moment. */
export function judgeFrame({ nodes, pictures, groups }, truth, seen) {
  seen.count("frames");
  demand(same(Object.fromEntries(nodes.map(({ id, state }) => [id, state])), truth.nodes), "a node's state is wrong");
  for (const picture of pictures.filter(({ topic }) => !isInternalTopic(topic))) {
    const name = partitionName(picture);
    demand(truth.partitions.has(name), `${name} does not exist`);
    at(name, () => judgePicture(picture, truth.partitions.get(name), { ...seen, judgeMarks: seen.marksIn?.(name) }));
  }
  for (const { id, commits } of groups) {
    demand(same(commits, truth.commits.get(id) ?? commits), `the group ${id} has other commits`);
  }
}

export function judgeTiles({ overview, records, groups }, truth) {
  const all = [...truth.partitions.values()];
  demand(overview.partitions === all.length, `there are ${all.length} partitions, not ${overview.partitions}`);
  for (const tile of overview.tiles) {
    const own = truth.partitions.get(partitionName(tile));
    const { leader, isr, replicas } = own.state;
    at(`the tile of ${partitionName(tile)}`, () => {
      judgeHeadline({ situation: tile.situation }, own);
      demand(
        same([tile.leader ?? -1, tile.isr, tile.replicas], [leader, isr.length, replicas.length]),
        "its counts are wrong",
      );
    });
  }
  demand(
    overview.troubled === overview.tiles.filter(({ situation }) => situation !== "inSync").length,
    "the count in trouble is wrong",
  );
  if (!all.every(hasBegun)) return;
  const leaderOf = ({ state, replicas }) => replicas.find(({ broker }) => broker === state.leader);
  const sum = (some, count) => some.reduce((total, one) => total + count(leaderOf(one), partitionName(one.state)), 0);
  demand(records === sum(all, ({ highWatermark }) => highWatermark), `${records} offsets are not what is committed`);
  for (const { group, topic, lag } of groups.filter((one) => truth.commits.has(one.group))) {
    const behind = (leader, name) =>
      Math.max(0, leader.highWatermark - (truth.commits.get(group)[name] ?? leader.logStartOffset));
    const right = sum(
      all.filter(({ state }) => state.topic === topic),
      behind,
    );
    demand(lag === right, `the lag of ${group} is ${right}, not ${lag}`);
  }
}
