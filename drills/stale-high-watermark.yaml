# yaml-language-server: $schema=drill.schema.json
name: stale-high-watermark
about: Two quick clean elections lose an acknowledged record when followers truncate to their high watermark.
lesson: >-
  A follower learns the high watermark one fetch late, so its own may not cover a committed record. Cutting back to it
  throws that record away while the follower is still in the ISR. Kafka 0.11 brought leader epochs to end this (KIP-101).
cluster:
  replica.fetch.wait.max.ms: 2500 # a waiting fetch is not woken by a new high watermark
  replica.lag.time.max.ms: 30000 # keeps broker 3 in the ISR
topic:
  replicas: [1, 2, 3]
  config: { replica.truncation.policy: high-watermark }
producer: { acks: all }
steps:
  - produce: 2
  - cut: [2, 3]
  - produce: 1 # all three hold it, and only broker 1 knows that it is committed
  - kill: 1
  - until: { leader: 2 }
  - until: { truncated: 3 } # and it cannot fetch the record again
  - kill: 2
  - until: { leader: 3 }
expect: { acked: 3, lost: 1 }
contrasts:
  - set: { replica.truncation.policy: leader-epoch }
    about: Broker 3 cuts nothing until a leader says where, and the record survives.
    expect: { acked: 3, lost: 0 }
