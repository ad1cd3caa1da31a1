# yaml-language-server: $schema=drill.schema.json
name: retention-overrun
about: A follower falls behind the start of the leader's log, and starts over.
lesson: >-
  The follower erases its log and copies what the leader still has. It skips only records that retention has already
  deleted for everyone, so replication has lost nothing.
cluster: { log.retention.check.interval.ms: 200 }
topic:
  replicas: [1, 2, 3]
  config: { segment.bytes: 300, retention.bytes: 500 }
producer: { acks: all }
steps:
  - produce: 2
  - kill: 3
  - until: { isr: [1, 2] }
  - produce: 20
  - until: { logStart: { min: 3 } }
  - start: 3
  - until: { event: log-restarted }
  - until: { isr: full }
expect: { acked: 22, expired: { min: 3 }, lost: 0, diverged: 0 }
