# yaml-language-server: $schema=drill.schema.json
name: hanging-transaction
about: A write arrives after its transaction was aborted, and opens one that nobody will ever end.
lesson: >-
  The leader took the late write for the start of a transaction. The coordinator knows of none, so no time-out ends it,
  and the last stable offset stays there: read_committed consumers never get the records behind it. Since Kafka 3.6 a
  leader asks the coordinator first. On an older Kafka, abort the transaction with kafka-transactions.
cluster: { transaction.partition.verification.enable: false }
topic: { replicas: [1, 2, 3] }
transactionCoordinators: [3, 2, 1]
producers:
  billing: { transactional.id: billing, request.timeout.ms: 1500, delivery.timeout.ms: 1500, max.block.ms: 5000 }
  other: {}
steps:
  - begin: billing
  - produce: 1
  - hold: { request: Produce, from: billing }
  - produce: 1
  - abort: billing
  - until: { hw: 2 }
  - release
  - until: { hw: 3 }
  - produce: { count: 2, producer: other }
expect: { acked: 3, unknown: 1, lost: 0, hanging: 1 }
contrasts:
  - set: { transaction.partition.verification.enable: true }
    about: The coordinator tells the leader that no transaction is open, and the late write is refused.
    expect: { acked: 3, writtenUnacked: 0, hanging: 0 }
