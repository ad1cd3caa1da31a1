name: reset-past-kept-records
about: The group's commit falls below the start of the log, and latest then jumps over the records that are left too.
consumer: { auto.offset.reset: latest }
steps:
  - join: a
  - until: { members: 1 }
  - wait: 1000
  - produce: 2
  - until: { consumed: 2 }
  - leave: a
  - produce: 7
  - delete-records: 5
  - join: b
  - until: { members: 1 }
  - wait: 2000
  - produce: 1
  - until: { consumed: 3 }
expect: { skipped: 7 }
