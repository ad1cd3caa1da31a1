name: min-isr-lowered
about: Lowering min.insync.replicas lets the leader commit alone, so no other replica is eligible any more.
brokers: 2
topic:
  replicas: [1, 2]
  config: { min.insync.replicas: 2 }
producer: { acks: all }
steps:
  - produce: 2
  - stop: 2
  - until: { isr: [1] }
  - set: { min.insync.replicas: 1 }
  - produce: 2
  - until: { isr: [1] }
  - kill: 1
  - until: { leader: none }
  - start: 2
  - wait: 500
  - until: { leader: none }
