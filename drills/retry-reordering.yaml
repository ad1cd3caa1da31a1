# yaml-language-server: $schema=drill.schema.json
name: retry-reordering
about: With five requests in flight, a refused write is retried after a later one has been stored.
lesson: >-
  The producer sends the second record before it hears that the first was refused. With idempotence the leader sees the
  gap in the sequence numbers and refuses the second too, so both are sent again in order.
brokers: 2
topic:
  replicas: [1, 2]
  config: { min.insync.replicas: 2 }
producer:
  acks: all
  enable.idempotence: false
  max.in.flight.requests.per.connection: 5
  request.timeout.ms: 15000
  delivery.timeout.ms: 20000
steps:
  - produce: 2
  - isolate: 2
  - until: { isr: [1] }
  - delay: [1, clients, 2500]
  - produce: { count: 1, await: false }
  - until: { event: write-refused } # the refusal is now on its way back, over the delayed link
  - heal
  - until: { isr: full }
  - produce: { count: 1, await: false }
  - until: { pending: 0 }
expect: { acked: 4, reordered: 1, lost: 0, duplicated: 0 }
contrasts:
  - set: { enable.idempotence: true }
    about: The order is kept.
    expect: { acked: 4, reordered: 0 }
  - set: { max.in.flight.requests.per.connection: 1 }
    about: The order is kept, at the price of one request at a time.
    expect: { acked: 4, reordered: 0 }
