# yaml-language-server: $schema=drill.schema.json
name: zombie-producer
about: A new producer takes over a transactional.id. The old one is fenced, and its open transaction is aborted.
lesson: >-
  The coordinator gave the new producer a higher epoch, so the old one could neither write nor commit. Its two records
  stay in the log, ahead of an abort marker. Only a consumer with isolation.level=read_committed leaves them out, and
  that is not the default.
topic: { replicas: [1, 2, 3] }
transactionCoordinators: [3, 2, 1]
producer: { transactional.id: billing }
producers: { old: {}, new: {} }
steps:
  - join: reader
  - begin: old
  - produce: { count: 2, producer: old }
  - say: the old producer seems dead, and a new one starts with its id
  - begin: new
  - produce: { count: 2, producer: new }
  - commit: new
  - produce: { count: 1, producer: old }
  - commit: old
expect: { acked: 4, refused: 1, lost: 0, torn: 0, abortedRead: 2, hanging: 0, errors: { INVALID_PRODUCER_EPOCH: 1 } }
contrasts:
  - set: { isolation.level: read_committed }
    about: The consumer gets only what the new producer committed.
    expect: { acked: 4, abortedRead: 0, skipped: 0 }
