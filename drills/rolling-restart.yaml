# yaml-language-server: $schema=drill.schema.json
name: rolling-restart
about: Each broker in turn is shut down and started again under traffic. Nothing is lost.
lesson: >-
  A controlled shutdown moves leadership away before the broker goes, so no write waits for a session to expire. Let each
  ISR fill again before the next restart, or min.insync.replicas will refuse writes.
topic:
  partitions: 3
  replicationFactor: 3
  config: { min.insync.replicas: 2 }
producer: { acks: all, delivery.timeout.ms: 15000 }
steps:
  - traffic: start
  - until: { newAcks: 50 }
  - stop: 1
  - start: 1
  - until: { partition: all, isr: full, newAcks: 50 }
  - stop: 2
  - start: 2
  - until: { partition: all, isr: full, newAcks: 50 }
  - stop: 3
  - start: 3
  - until: { partition: all, isr: full, newAcks: 50 }
  - elect: preferred
  - until: { partition: 2, leader: 3, newAcks: 50 }
  - traffic: stop
expect: { acked: { min: 250 }, refused: 0, unknown: 0, lost: 0, duplicated: 0, reordered: 0, diverged: 0 }
