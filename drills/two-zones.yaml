# yaml-language-server: $schema=drill.schema.json
name: two-zones
about: Three replicas in two zones stop taking writes when the larger zone fails.
lesson: >-
  With two zones, one of them holds two of the three replicas. The failure of that zone leaves one replica, which is
  below min.insync.replicas=2. Nothing is lost, and nothing can be written until the zone is back. Only a third zone
  helps.
racks: { east: [1, 2], west: [3] }
topic:
  replicationFactor: 3
  config: { min.insync.replicas: 2 }
producer: { acks: all, retries: 0 }
steps:
  - produce: 2
  - kill: west
  - until: { isr: [1, 2] }
  - produce: 2 # writes survive the loss of the smaller zone
  - start: west
  - until: { isr: full }
  - kill: east
  - until: { leader: 3, isr: [3] }
  - produce: 2 # refused
expect: { acked: 4, refused: 2, lost: 0, errors: { NOT_ENOUGH_REPLICAS: 2 } }
contrasts:
  - set: { min.insync.replicas: 1 }
    about: Writes go on, and each is acknowledged with one copy.
    expect: { acked: 6, refused: 0 }
