# yaml-language-server: $schema=drill.schema.json
name: deleted-key-returns
about: A replica that was away for longer than tombstones are kept brings a deleted key back.
lesson: >-
  Each replica compacts its own log. Broker 3 had the old value and never got the tombstone, since the leader had
  compacted both away. No election was unclean. Keep delete.retention.ms above your longest outage, or wipe a replica
  that has been away for longer.
cluster: { log.cleaner.backoff.ms: 100 }
topic:
  replicas: [3, 1, 2]
  config: { cleanup.policy: compact, delete.retention.ms: 0, min.cleanable.dirty.ratio: 0.01, segment.ms: 1 }
producer: { acks: all }
steps:
  - produce: { count: 1, key: alice }
  - stop: 3
  - produce: { count: 1, key: alice, tombstone: true }
  - say: the cleaner removes a tombstone only on its second pass, and each pass needs new records
  - wait: 10 # past segment.ms, so that the next record begins a new segment
  - produce: { count: 1, key: bob }
  - until: { kept: 2 } # the old value is gone
  - wait: 10
  - produce: { count: 1, key: bob }
  - until: { kept: 2 } # and now its tombstone
  - start: 3
  - until: { isr: full }
  - elect: preferred
  - until: { leader: 3 }
expect: { acked: 4, lost: 0, resurrected: 1 }
contrasts:
  - set: { delete.retention.ms: 86400000 }
    about: The tombstone is still there when broker 3 returns, and the key stays deleted.
    expect: { acked: 4, lost: 0, resurrected: 0 }
