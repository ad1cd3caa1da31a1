# yaml-language-server: $schema=drill.schema.json
name: half-a-commit
about: An unclean election in one of two partitions loses half of a committed transaction.
lesson: >-
  A transaction is as safe as the least safe of its partitions. The credit and its marker were only on broker 1, and
  nothing tells the other partition that they are gone.
brokers: 4
topics:
  credits: { replicas: [1, 2], config: { unclean.leader.election.enable: true } }
  debits: { replicas: [3, 4] }
transactionCoordinators: [3, 4]
producer: { transactional.id: bank }
steps:
  - kill: 2
  - until: { isr: [1] }
  - begin
  - produce: { count: 1, topic: debits }
  - produce: { count: 1, topic: credits }
  - commit
  - until: { hw: 2 }
  - kill: 1
  - until: { leader: none }
  - start: 2
  - until: { leader: 2 }
expect: { acked: 2, lost: 1, torn: 1, hanging: 0 }
contrasts:
  - set: { unclean.leader.election.enable: false }
    about: The credits wait for broker 1, and the transaction stays whole.
    expect: { acked: 2, lost: 0, torn: 0 }
