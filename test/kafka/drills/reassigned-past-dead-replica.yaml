name: reassigned-past-dead-replica
about: A reassignment swaps the leader for a new replica, while the replica that stays is dead.
topic: { replicas: [1, 2] }
producer: { acks: all }
steps:
  - produce: 3
  - stop: 2
  - until: { isr: [1] }
  - reassign: [2, 3]
  - until: { leo: { 3: 3 } }
  - wait: 1500
  - until: { leader: any }
  - produce: 1
