# yaml-language-server: $schema=drill.schema.json
name: eligible-leader
about: Eligible leader replicas save the records that last-replica-standing loses.
lesson: >-
  Under the rules of Kafka 4.1, nothing is committed while the ISR is below min.insync.replicas. So a replica that
  leaves such an ISR, or makes it that small by leaving, holds every committed record and stays eligible to lead. A
  replica that returns without a clean shutdown is no longer eligible: had broker 2 been killed and not stopped, the
  controller could not have trusted it either.
cluster: { eligible.leader.replicas.enable: true }
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2, unclean.leader.election.enable: false }
producer: { acks: all }
steps:
  - produce: 3
  - stop: 3
  - until: { isr: [1, 2] }
  - stop: 2
  - until: { isr: [1], elr: [2] }
  - power-off: 1
  - until: { leader: none }
  - start: 1
  - until: { leader: none, elr: [2] } # broker 1 is back, and may not lead
  - start: 2
  - until: { leader: 2, isr: [1, 2] }
  - produce: 1
expect: { acked: 4, lost: 0, readThenLost: 0, diverged: 0 }
