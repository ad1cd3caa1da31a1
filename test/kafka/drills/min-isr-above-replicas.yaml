name: min-isr-above-replicas
about: min.insync.replicas is larger than the replication factor.
brokers: 2
topic:
  replicas: [1, 2]
  config: { min.insync.replicas: 3 }
producer: { acks: all, retries: 0 }
steps:
  - produce: 2
  - stop: 2
  - until: { isr: [1] }
  - produce: 1
