# yaml-language-server: $schema=drill.schema.json
name: controller-outage
about: Writes go on without the controller. A failover has to wait for it.
lesson: >-
  The controller is not on the path of a write: leaders serve by the last metadata that they had. Only the controller
  can elect a leader or change an ISR, so a broker's failure stops writes until the controller is back.
topic: { replicas: [1, 2, 3] }
producer: { acks: all, delivery.timeout.ms: 30000 }
steps:
  - produce: 3
  - kill: controller
  - produce: 3
  - kill: 1
  - produce: { count: 1, await: false }
  - wait: 3000 # longer than a failover takes
  - until: { pending: 1 }
  - start: controller
  - until: { leader: 2, pending: 0 }
expect: { acked: 7, lost: 0, duplicated: 0, unavailableMs: { min: 3000 } }
