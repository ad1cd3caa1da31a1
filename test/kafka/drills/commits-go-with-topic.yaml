name: commits-go-with-topic
about: A topic that is made again has no commits, so the group reads it from the start.
steps:
  - join: a
  - produce: 3
  - until: { consumed: 3 }
  - leave: a
  - produce: 2
  - delete-topic
  - produce: 5
  - join: b
  - until: { consumed: 8 }
expect: { skipped: 2 }
