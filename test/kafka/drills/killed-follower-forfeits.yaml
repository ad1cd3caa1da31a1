name: killed-follower-forfeits
about: An eligible leader replica that restarts uncleanly is eligible no more, so the last leader is waited for.
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: all }
steps:
  - produce: 3
  - stop: 3
  - until: { isr: [1, 2] }
  - kill: 2
  - until: { isr: [1] }
  - power-off: 1
  - until: { leader: none }
  - start: 2
  - wait: 500
  - until: { leader: none }
  - start: 1
  - until: { leader: any, isr: [1, 2] }
  - produce: 1
