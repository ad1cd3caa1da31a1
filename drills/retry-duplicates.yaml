# yaml-language-server: $schema=drill.schema.json
name: retry-duplicates
about: A write times out yet was written, and the retry doubles it; once at the same leader, once across a failover.
lesson: >-
  A time-out does not say that a write failed. With idempotence each batch carries a sequence number, which is
  replicated with it, so the old leader and the new one both recognise a retry.
topic: { replicas: [1, 2, 3] }
producer:
  acks: all
  enable.idempotence: false
  request.timeout.ms: 1500
  retry.backoff.ms: 1000
  delivery.timeout.ms: 20000
steps:
  - produce: 2
  - drop-acks: 1
  - produce: { count: 1, await: false }
  - until: { error: REQUEST_TIMED_OUT }
  - heal
  - until: { pending: 0 }
  - drop-acks: 1
  - produce: { count: 1, await: false }
  - until: { read: 4 } # committed, though the producer has not heard so
  - kill: 1
  - until: { leader: 2, pending: 0 }
expect: { acked: 4, duplicated: 2, lost: 0 }
contrasts:
  - set: { enable.idempotence: true }
    about: Both retries are recognised, and each record is stored once.
    expect: { acked: 4, duplicated: 0, lost: 0 }
