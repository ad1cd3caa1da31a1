# yaml-language-server: $schema=drill.schema.json
name: shrunk-replication
about: The replication factor goes from 3 to 2 with min.insync.replicas=2. One failure now stops writes.
lesson: >-
  A topic keeps taking acks=all writes while at most (replication factor - min.insync.replicas) of its brokers are down.
  A reassignment does not look at min.insync.replicas, and nothing shows the lost margin until a broker dies.
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: all, retries: 0 }
steps:
  - produce: 2
  - kill: 2
  - until: { isr: [1, 3] }
  - produce: 2 # with three replicas, one failure does no harm
  - start: 2
  - until: { isr: full }
  - reassign: [1, 2]
  - until: { replicas: [1, 2] }
  - kill: 2
  - until: { isr: [1] }
  - produce: 2 # the same failure again
expect: { acked: 4, refused: 2, lost: 0, errors: { NOT_ENOUGH_REPLICAS: 2 } }
