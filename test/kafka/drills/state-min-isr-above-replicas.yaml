name: state-min-isr-above-replicas
about: With one replica of __transaction_state and its default min ISR of 2, only Kafka 4 begins a transaction.
brokers: 1
cluster: { transaction.state.log.replication.factor: 1 }
transactionCoordinators: [1]
producer: { transactional.id: billing }
steps:
  - begin
  - produce: 1
  - commit
