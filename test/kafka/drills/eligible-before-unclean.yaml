name: eligible-before-unclean
about: With unclean election on, two replicas outside the ISR are alive when the leader dies. One of them is eligible.
cluster: { replica.lag.time.max.ms: 1000 }
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2, unclean.leader.election.enable: true }
producer: { acks: all, retries: 0 }
steps:
  - produce: 2
  - cut: [1, 2]
  - produce: 2
  - until: { isr: [1, 3] }
  - cut: [1, 3]
  - produce: 1
  - until: { isr: [1] }
  - kill: 1
  - until: { fenced: 1 }
  - until: { leader: any, isr: [2, 3] }
