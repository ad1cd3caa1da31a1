# yaml-language-server: $schema=drill.schema.json
name: coordinator-dies-mid-commit
about: The transaction coordinator dies after it has stored a commit, and before any marker has arrived.
lesson: >-
  The commit was decided once PrepareCommit was in __transaction_state, which is replicated like any topic. Broker 2
  took that partition over, found the record and wrote the marker. Until then, read_committed consumers waited.
brokers: 4
topic: { replicas: [1, 2, 4] }
transactionCoordinators: [3, 2, 4]
producer: { transactional.id: billing }
steps:
  - begin
  - produce: 2
  - cut: [3, 1]
  - commit
  - say: the producer has its answer, and the marker cannot reach the leader
  - kill: 3
  - until: { hw: 3 }
  - begin
  - produce: 2
  - commit
expect: { acked: 4, lost: 0, torn: 0, hanging: 0 }
contrasts:
  - set: { transaction.state.log.min.isr: 3 }
    about: The commit still goes through. No new transaction can begin until broker 3 is back.
    expect: { acked: 2, lost: 0, torn: 0, hanging: 0 }
