# yaml-language-server: $schema=drill.schema.json
name: leader-failover
about: A leader is killed under traffic. A follower from the ISR takes over, and nothing is lost.
lesson: >-
  With acks=all, every ISR member holds each acknowledged record, so any of them can lead. Writes to the dead leader's
  partitions wait until the controller fences it, which takes broker.session.timeout.ms. The producer then retries them
  at the new leader.
topic: { partitions: 3, replicationFactor: 2 }
producer: { acks: all, delivery.timeout.ms: 15000 }
steps:
  - traffic: start
  - until: { newAcks: 100 }
  - kill: leader
  - until: { leader: 2 }
  - until: { newAcks: 300 }
  - traffic: stop
expect: { acked: { min: 400 }, refused: 0, unknown: 0, lost: 0, duplicated: 0, reordered: 0, diverged: 0 }
