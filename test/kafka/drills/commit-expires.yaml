name: commit-expires
about: An empty group's commit expires, so its next member reads everything again.
cluster: { offsets.retention.minutes: 1, offsets.retention.check.interval.ms: 1000 }
steps:
  - join: a
  - produce: 3
  - until: { consumed: 3 }
  - leave: a
  - wait: 35000 # the comparison doubles this
  - join: b
  - until: { consumed: 6 }
