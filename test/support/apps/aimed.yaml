brokers: 1
topics:
  orders: { partitions: 3, value: '{"order":"{id}"}' }
  invoices: { partitions: 3 }
apps:
  billing: { run: node service.mjs, reads: orders, writes: invoices }
  mailer: { run: node service.mjs, reads: invoices, env: { MODE: commits-first } }
steps:
  - produce: { topic: orders, count: 6 }
  - until: { app: billing, handled: 6, lag: 0 }
  - until: { app: mailer, handled: 6, lag: 0 }
  - hold: { request: OffsetCommit }
  - produce: { topic: orders, count: 1 }
  - until: { app: billing, handled: 7, held: 2 }
  - kill: [billing, mailer]
  - heal
  - hold: { request: OffsetCommit, topic: invoices }
  - start: mailer
  - until: { held: 1 }
  - kill: mailer
  - release
  - expect: { apps: { billing: { handledTwice: 0 } } }
  - start: billing
expect: { apps: { billing: { missed: 0, handledTwice: 1 } } }
