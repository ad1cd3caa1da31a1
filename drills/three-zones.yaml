# yaml-language-server: $schema=drill.schema.json
name: three-zones
about: Three replicas in three zones go on taking writes when the largest zone fails.
lesson: >-
  With broker.rack set, each zone gets one replica before any gets a second, however many brokers it has. The failure of
  any zone then leaves two replicas, which min.insync.replicas=2 accepts.
racks: { east: [1, 2], west: [3], north: [4] }
topic:
  replicationFactor: 3
  config: { min.insync.replicas: 2 }
producer: { acks: all, retries: 0 }
steps:
  - until: { replicas: [1, 3, 4] }
  - produce: 2
  - kill: east
  - until: { leader: 3, isr: [3, 4] }
  - produce: 2
expect: { acked: 4, refused: 0, lost: 0 }
contrasts:
  - set: { min.insync.replicas: 3 }
    about: Every zone is needed, so the failure of any one stops writes.
    expect: { acked: 2, refused: 2 }
