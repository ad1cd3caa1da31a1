# yaml-language-server: $schema=drill.schema.json
name: lagging-follower
about: A live but slow follower leaves the ISR by lag time, and rejoins. Until it leaves, acks=all waits for it.
lesson: >-
  acks=all means the whole ISR, not min.insync.replicas of it, so one slow follower stalls every write. The follower's
  heartbeats go on, so the controller sees nothing wrong. The leader removes it after 1 to 1.5 times
  replica.lag.time.max.ms.
cluster: { replica.lag.time.max.ms: 2000 }
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: all, request.timeout.ms: 10000 }
steps:
  - produce: 3
  - slow-disk: [3, 60000]
  - produce: 1 # waits until broker 3 leaves the ISR
  - until: { isr: [1, 2] }
  - produce: 3
  - heal
  - until: { isr: full }
expect: { acked: 7, lost: 0, unavailableMs: { min: 1000 } }
contrasts:
  - set: { acks: 1 }
    about: No write waits for the slow follower.
    expect: { acked: 7, lost: 0, unavailableMs: { max: 999 } }
