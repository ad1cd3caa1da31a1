# yaml-language-server: $schema=drill.schema.json
name: rebalance-stops
about: A member joins while another is stuck on a record. Under the classic protocol the whole group stops.
lesson: >-
  In a classic rebalance every member gives up all its partitions, and nobody gets any back until the slowest member has
  joined again. Member a had done nothing wrong, and read nothing for as long as member b was stuck.
topic: { partitions: 6, replicationFactor: 3 }
producer: { acks: all }
steps:
  - join: a
  - produce: 6
  - until: { consumed: 6 }
  - commit: a
  - join: b
  - until: { members: 2 }
  - pause: b
  - produce: 4
  - until: { consumed: 9 } # member a reads three, and member b gets stuck on the fourth
  - commit: a
  - wait: 500
  - join: c
  - wait: 1500
  - produce: 6
  - wait: 1500
  - resume: b
  - until: { members: 3, consumed: 16 }
expect: { acked: 16, skipped: 0, revoked: 12, stoppedMs: { min: 1500 } }
contrasts:
  - set: { group.protocol: consumer }
    about: >-
      The coordinator takes from each member only the partitions that move, and no member waits for another. Member a
      gives up one, and reads its others all the while.
    expect: { acked: 16, skipped: 0, revoked: 5 }
