name: leader-reassigned
about: A reassignment adds one replica and removes the leader.
topic: { replicas: [1, 2] }
producer: { acks: all }
steps:
  - produce: 3
  - reassign: [3, 2]
  - until: { replicas: [3, 2], leader: any }
  - produce: 1
