name: paused-follower-stays-eligible
about: A follower that was only paused may lead once the last ISR member is dead, and an acks=1 write goes with that.
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: 1 }
steps:
  - produce: 3
  - stop: 3
  - until: { isr: [1, 2] }
  - pause: 2
  - until: { isr: [1] }
  - produce: 2
  - kill: 1
  - until: { leader: none }
  - resume: 2
  - until: { fenced: 1 }
  - wait: 1000
  - start: 1
  - until: { isr: [1, 2] }
