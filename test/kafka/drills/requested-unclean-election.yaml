name: requested-unclean-election
about: An operator forces an election on an offline partition.
topic: { replicas: [1, 2, 3] }
producer: { acks: all }
steps:
  - produce: 2
  - stop: 3
  - until: { isr: [1, 2] }
  - produce: 2
  - stop: 2
  - stop: 1
  - until: { leader: none }
  - start: 3
  - elect: unclean
  - until: { leader: 3 }
  - produce: 1
