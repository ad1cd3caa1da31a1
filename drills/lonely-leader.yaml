# yaml-language-server: $schema=drill.schema.json
name: lonely-leader
about: acks=all loses records once the ISR is the leader alone.
lesson: >-
  "All" means all of the ISR, and the ISR can shrink to one. With min.insync.replicas=1 the leader then acknowledges
  writes that only it holds.
cluster: { replica.lag.time.max.ms: 1000 }
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 1, unclean.leader.election.enable: true }
producer: { acks: all }
steps:
  - produce: 3
  - cut: [1, 2]
  - cut: [1, 3]
  - produce: 2 # waits until the followers leave the ISR
  - until: { isr: [1] }
  - kill: 1
  - until: { leader: 2 }
expect: { acked: 5, lost: 2, diverged: 0 }
contrasts:
  - set: { min.insync.replicas: 2 }
    about: The two writes fail, so nothing acknowledged is lost.
    expect: { acked: 3, lost: 0 }
