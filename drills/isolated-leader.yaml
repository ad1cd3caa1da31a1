# yaml-language-server: $schema=drill.schema.json
name: isolated-leader
about: A leader cut off from its peers goes on taking acks=1 writes. Two brokers claim to lead; one is then truncated.
lesson: >-
  Nobody can tell an isolated leader that it has been replaced, and acks=1 asks nobody else. The leader acknowledges
  writes until its links return, and then deletes them all. The election was clean, and min.insync.replicas=2 did not
  help.
topic:
  replicas: [1, 2, 3]
  config: { min.insync.replicas: 2 }
producer: { acks: 1 }
steps:
  - produce: 3
  - isolate: 1
  - produce: 2
  - until: { leader: 2 }
  - produce: 2 # the producer has had no error, so it still writes to broker 1
  - heal
  - until: { truncated: 1 }
  - produce: 1
expect: { acked: 8, lost: 4, readThenLost: 0, diverged: 0 }
contrasts:
  - set: { acks: all }
    about: The isolated leader can acknowledge nothing, so nothing is lost.
    expect: { lost: 0, duplicated: 0 }
