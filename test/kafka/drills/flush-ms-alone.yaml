name: flush-ms-alone
about: Nothing checks flush.ms by default, so it saves no record from a power cut.
brokers: 1
topic: { config: { flush.ms: 100 } }
steps:
  - produce: 3
  - wait: 1000
  - power-off: 1
expect: { lost: 3 }
