# yaml-language-server: $schema=drill.schema.json
name: unclean-election
about: The whole ISR dies, a stale replica is elected, and acknowledged records are lost.
lesson: >-
  An unclean election makes every replica follow a stale log, whatever acks the records were written with. Here the
  returning replicas also cut their logs only to the new leader's length, as Kafka did before 0.11, so they keep a
  different record at offset 3 for good.
topic:
  replicas: [1, 2, 3]
  config: { unclean.leader.election.enable: true, replica.truncation.policy: leader-leo }
producer: { acks: all }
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
  - until: { leader: 3 }
  - produce: 1
  - start: 1
  - until: { isr: [1, 3] }
expect: { acked: 7, lost: 3, readThenLost: 3, diverged: 1 }
contrasts:
  - set: { replica.truncation.policy: leader-epoch }
    about: As in Kafka today, the same three records are lost and the replicas agree.
    expect: { acked: 7, lost: 3, diverged: 0 }
  - set: { unclean.leader.election.enable: false }
    about: The partition waits for broker 1, and nothing is lost.
    expect: { acked: 6, lost: 0, diverged: 0 }
