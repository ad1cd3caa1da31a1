# yaml-language-server: $schema=drill.schema.json
name: late-end-txn
about: A delayed abort arrives inside the producer's next transaction, and tears it. Jepsen found this in 2024.
lesson: >-
  In version 1 of the protocol, nothing in an EndTxn says which transaction it is for. The retried abort ended the first
  transaction. The delayed original then aborted the first half of the second. The producer went on, and was told that
  the whole second transaction was committed. Version 2 (Kafka 4.0) takes a new epoch for each transaction, so the late
  request is fenced.
topics:
  debits: { replicas: [1, 2, 3] }
  credits: { replicas: [2, 1, 3] }
transactionCoordinators: [3, 2, 1]
producer: { transactional.id: bank, request.timeout.ms: 1500 }
steps:
  - begin
  - produce: { count: 1, topic: debits }
  - hold: { request: EndTxn, times: 1 }
  - abort
  - begin
  - produce: { count: 1, topic: debits }
  - release
  - until: { topic: debits, hw: 4 }
  - produce: { count: 1, topic: credits }
  - commit
expect: { acked: 3, lost: 1, torn: 1, hanging: 0 }
contrasts:
  - set: { transaction.version: 2 }
    about: The late abort carries an old epoch, and the second transaction commits whole.
    expect: { acked: 3, lost: 0, torn: 0 }
