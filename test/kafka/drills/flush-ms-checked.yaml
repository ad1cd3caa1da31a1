name: flush-ms-checked
about: With a scheduler that checks flush.ms, records that are old enough outlast a power cut.
brokers: 1
cluster: { log.flush.scheduler.interval.ms: 100 }
topic: { config: { flush.ms: 100 } }
steps:
  - produce: 3
  - wait: 1000
  - power-off: 1
expect: { lost: 0 }
