# yaml-language-server: $schema=drill.schema.json
name: order-state
about: 2,400,000 records on 12 partitions; a broker is killed, returns to a full disk, then recovers. Nothing is lost.
lesson: >-
  A well-known account blames this very failure, with unclean election on, for 17,000 lost records. This failure cannot
  lose any. Two ISR members stay alive and hold every acknowledged record, and an unclean election happens only when no
  ISR member is left. The drill order-state-loss shows what else must happen.
cluster: { broker.session.timeout.ms: 4000, replica.lag.time.max.ms: 10000 }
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
  - traffic: { perSecond: 200000, count: 2400000 }
  - until: { acked: 400000 }
  - kill: 2
  - until: { fenced: 2, acked: 800000 }
  - fill-disk: 2
  - start: 2
  - until: { down: 2 } # its first write fails, and it halts
  - until: { fenced: 2, acked: 1200000 }
  - heal
  - start: 2
  - until: { acked: 2400000 }
expect: { acked: 2400000, lost: 0, duplicated: 0, reordered: 0, readThenLost: 0, diverged: 0 }
