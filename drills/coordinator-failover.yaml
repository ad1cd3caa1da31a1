# yaml-language-server: $schema=drill.schema.json
name: coordinator-failover
about: A group's coordinator is killed. Another broker takes over, with the group's members and commits.
lesson: >-
  Commits and membership are records in __consumer_offsets, and the coordinator is the leader of one of its partitions. It
  fails over as any leader does, and its commits are exactly as safe as that topic's settings make them.
topic: { partitions: 3, replicationFactor: 3 }
producer: { acks: all, delivery.timeout.ms: 15000 }
steps:
  - join: a
  - produce: 6
  - until: { consumed: 6 }
  - commit: a
  - kill: coordinator
  - until: { members: 1 }
  - crash: a
  - produce: 6
  - join: b # starts from the commit that the dead coordinator took
  - until: { consumed: 12 }
expect: { acked: 12, lost: 0, readTwice: 0, skipped: 0 }
