// Falsehoods to put into the page's code, one at a time, to show that its judge notices.
export const MUTANTS = {
  "only-the-controllers-leader-commits": {
    about: "what a fenced leader commits is drawn as uncommitted",
    file: "dashboard/src/picture/picture.ts",
    guard: "const isCommitted = offset < ownHighWatermark(replica) ||",
    without: "const isCommitted = leader !== undefined &&",
  },
  "aborted-is-readable": {
    about: "an aborted record is called readable",
    file: "dashboard/src/picture/meaning.ts",
    guard: 'if (copy.marks?.includes("aborted")) return ["aborted"];',
    without: "",
  },
  "all-are-one-producer": {
    about: "a write from the page that passes the demo's counts as out of order",
    file: "dashboard/src/live/marked-writer.ts",
    guard: "this.sentAlone.has(id) ? null : 0",
    without: "0",
  },
  "loss-without-its-value": {
    about: "a lost record is named by its number in the ledger",
    file: "dashboard/src/live/marked-writer.ts",
    guard: "return this.values[id]!;",
    without: "return String(id);",
  },
  "tiles-of-the-present": {
    about: "a past moment has the tiles of the present",
    file: "dashboard/src/live/cluster-view.ts",
    guard: "...summaryOf(moment),",
    without: "...this.latestSummary(),",
  },
  "divergence-is-green": {
    about: "replicas that differ are called in sync",
    file: "dashboard/src/live/situation.ts",
    guard: '["diverged", partition.diverged],',
    without: "",
  },
  "news-travels-at-once": {
    about: "a leader is said to act on what it has not heard",
    file: "dashboard/src/live/situation.ts",
    guard: '["unheard", hasHeard(partition) ? [] : [leader]],',
    without: "",
  },
  "added-partitions-unseen": {
    about: "a recording leaves out the partitions that its steps add",
    file: "dashboard/src/story/shown-partitions.ts",
    guard: "[first, added].flatMap(",
    without: "[first].flatMap(",
  },
  "read-twice-too-early": {
    about: "a record is marked as read twice before it has been",
    file: "dashboard/src/story/marks.ts",
    guard: "?? Infinity) <= time",
    without: "?? Infinity) < Infinity",
  },
};
