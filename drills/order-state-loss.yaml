# yaml-language-server: $schema=drill.schema.json
name: order-state-loss
about: "What it takes for the order-state topic really to lose records: both other brokers die while one is behind."
lesson: >-
  It takes three failures, and the stale broker must be the first to return. The loss is then all that was written while
  it was away: this drill writes 17,000 records in that time. No producer gets an error. The controller's count of unclean
  elections is the signal.
topic:
  name: order-state
  partitions: 12
  replicationFactor: 3
  config: { min.insync.replicas: 2, unclean.leader.election.enable: true }
producer:
  acks: all
  max.in.flight.requests.per.connection: 5
  request.timeout.ms: 30000
  delivery.timeout.ms: 120000
steps:
  - traffic: { perSecond: 50000, count: 50000 }
  - until: { acked: 50000 }
  - kill: 2
  - until: { fenced: 2 }
  - traffic: { perSecond: 50000, count: 17000 }
  - until: { acked: 67000 }
  - kill: 1
  - until: { fenced: 1 }
  - kill: 3
  - until: { partition: all, leader: none }
  - start: 2
  - until: { partition: all, leader: 2 }
expect: { acked: 67000, lost: 17000, diverged: 0 }
contrasts:
  - set: { unclean.leader.election.enable: false }
    about: The partitions wait for broker 3, and nothing is lost.
    expect: { acked: 67000, lost: 0 }
