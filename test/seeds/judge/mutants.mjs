// Mistakes to put into the ledger, one at a time, to show that the judge notices. In `file`, the text `guard` is
// replaced by `without`.
export const MUTANTS = {
  "retention-hides-losses": {
    about: "whatever lay below the log start offset counts as expired",
    file: "ledger/src/surviving-log.ts",
    guard: "const survives = holds(surviving.log, leaderEpoch, from);",
    without: "const survives = from < surviving.logStartOffset || holds(surviving.log, leaderEpoch, from);",
  },
  "no-inherited-past": {
    from: 129,
    about: "a leader that started over after retention has no past",
    file: "ledger/src/partition-history.ts",
    guard: "source = (agree && sources[0]) || own;",
    without: "",
  },
  "expired-is-not-skipped": {
    about: "records that expire before the group reads them are not counted",
    file: "ledger/src/compare-with-logs.ts",
    guard: "[RANKS.compacted, RANKS.open]",
    without: "[RANKS.compacted, RANKS.open, RANKS.expired]",
  },
  "blame-any-disk": {
    about: "a leader's lost disk is blamed, whether or not it had held the record",
    file: "ledger/src/loss-causes.ts",
    guard: " && has(this.logOf(one))",
    without: "",
  },
  "credit-the-last-leader": {
    about: "a write is credited to whoever led when it was acknowledged",
    file: "ledger/src/loss-causes.ts",
    guard: "ackedBy: this.leaderOf(leaderEpoch)",
    without: "ackedBy: this.leaderships.findLast(({ time }) => time <= ackedAt).node",
  },
  "blame-retention": {
    about: "retention is blamed for records that a reset jumped over",
    file: "ledger/src/groups/group-causes.ts",
    guard: "if (jump && offset < jump.start.logStartOffset)",
    without: 'if (jump && (offset < jump.start.logStartOffset || copy.fate === "expired"))',
  },
  "expiry-is-loss": {
    about: "a commit that expired is called lost",
    file: "ledger/src/groups/group-causes.ts",
    guard: "return expiry ?",
    without: "return false ?",
  },
  "coordinator-never-forgets": {
    about: "a transaction that its coordinator has lost is put down to a missing marker",
    file: "ledger/src/transactions/lost-state.ts",
    guard: "if (successors.length === 0 ||",
    without: "if (true ||",
  },
  "untried-remedy": {
    about: "a remedy is named whether or not it helps",
    file: "drills/src/remedies/find-remedies.ts",
    guard: "if (timings === 0) continue;",
    without: "",
    needsRemedies: true,
  },
};
