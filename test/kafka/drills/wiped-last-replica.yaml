name: wiped-last-replica
about: The last ISR member comes back with an empty disk.
brokers: 2
topic: { replicas: [1, 2] }
producer: { acks: all }
steps:
  - produce: 3
  - stop: 2
  - until: { isr: [1] }
  - wipe-disk: 1
  - until: { leader: none }
  - start: 1
  - start: 2 # Kafka 4 may hold the election only now
  - until: { leader: 1, isr: full }
  - produce: 1
