# yaml-language-server: $schema=drill.schema.json
name: offline-partition
about: The whole ISR dies with unclean election off. No writes until an ISR member returns; nothing is lost.
lesson: >-
  This is the failure of the drill unclean-election, but with unclean election off. Broker 3 is up and may not lead,
  because it lacks committed records. The partition stays offline until the last ISR member returns, however long that
  takes.
topic:
  replicas: [1, 2, 3]
  config: { unclean.leader.election.enable: false }
producer: { acks: all, delivery.timeout.ms: 2500 }
steps:
  - produce: 3
  - kill: 3
  - until: { isr: [1, 2] }
  - produce: 3
  - kill: 2
  - until: { isr: [1] }
  - kill: 1
  - until: { leader: none }
  - start: 3
  - produce: 1 # finds no leader
  - start: 1
  - until: { leader: 1 }
  - produce: 1
expect: { acked: 7, refused: 1, lost: 0, diverged: 0, unavailableMs: { min: 2500 } }
