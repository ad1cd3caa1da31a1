# yaml-language-server: $schema=drill.schema.json
name: last-replica-standing
about: acks=all, min ISR 2 and unclean election off; a power cut at the last ISR member still loses records.
lesson: >-
  Kafka acknowledges writes without flushing them, and trusts replication instead. The classic rules also trust the last
  ISR member, even when it returns with less than it had. It wins a clean election, and the others delete their good
  copies to match it (KIP-966).
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2, unclean.leader.election.enable: false }
producer: { acks: all }
steps:
  - produce: 3
  - stop: 3
  - until: { isr: [1, 2] }
  - stop: 2
  - until: { isr: [1] }
  - power-off: 1
  - until: { leader: none }
  - start: 1
  - start: 2
  - until: { isr: [1, 2] }
  - produce: 1
expect: { acked: 4, lost: 3, readThenLost: 3, diverged: 0 }
contrasts:
  - set: { eligible.leader.replicas.enable: true }
    about: The rules of Kafka 4.1 wait for broker 2, as the drill eligible-leader shows.
    expect: { acked: 4, lost: 0 }
  - set: { flush.messages: 1 }
    about: Each record is on disk before it is acknowledged.
    expect: { acked: 4, lost: 0 }
