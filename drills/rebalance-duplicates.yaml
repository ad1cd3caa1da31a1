# yaml-language-server: $schema=drill.schema.json
name: rebalance-duplicates
about: A group member crashes between reading and committing. Its successor reads those records again.
lesson: >-
  A rebalance hands over partitions at their last commit, so a group reads each record at least once, not exactly once.
  The log holds no duplicate and no producer setting helps. A member that commits before it leaves causes no repeats.
topic: { partitions: 2, replicationFactor: 3 }
producer: { acks: all }
steps:
  - join: a
  - produce: 4
  - until: { consumed: 4 }
  - commit: a
  - produce: 3
  - until: { consumed: 7 }
  - crash: a
  - join: b # waits until the session of member a expires
  - until: { consumed: 10 }
  - leave: b
  - join: c
  - produce: 2
  - until: { consumed: 12 }
expect: { acked: 9, duplicated: 0, readTwice: 3, skipped: 0 }
