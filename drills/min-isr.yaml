# yaml-language-server: $schema=drill.schema.json
name: min-isr
about: min.insync.replicas=2 refuses the writes that a lone leader would take, while reads go on.
lesson: >-
  NOT_ENOUGH_REPLICAS is a clean refusal: nothing was written. NOT_ENOUGH_REPLICAS_AFTER_APPEND is not: the ISR shrank
  while the write waited, and the record stays in the log although its producer was told that it failed.
cluster: { replica.lag.time.max.ms: 1000 }
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: all, retries: 0 }
steps:
  - produce: 3
  - cut: [1, 2]
  - cut: [1, 3]
  - produce: 1 # appended, and then the ISR shrinks
  - until: { isr: [1] }
  - produce: 2 # refused
  - until: { read: 4 }
  - heal
  - until: { isr: full }
  - produce: 1
expect:
  acked: 4
  refused: 2
  unknown: 1
  writtenUnacked: 1
  lost: 0
  errors: { NOT_ENOUGH_REPLICAS: 2, NOT_ENOUGH_REPLICAS_AFTER_APPEND: 1 }
contrasts:
  - set: { acks: 1 }
    about: min.insync.replicas does not apply, and every write is taken.
    expect: { acked: 7, refused: 0 }
