title: { en: Transactions, zh: 事务 }
idea:
  en: >-
    A [transaction](transaction) makes several writes count together, or not at all. Its records go into the log at once, and
    a [marker](marker) follows later to commit or [abort](aborted) them. If a new producer starts under the same
    `transactional.id`, Kafka aborts what the old one left [open](open), and shuts the old one out.
  zh: >-
    [事务](transaction)让多次写入要么一起生效，要么都不生效。事务中的消息会立即写入日志，之后再由一个[事务标记](marker)提交或[中止](aborted)它们。如果新的生产者用同一个 `transactional.id` 启动，Kafka 会中止旧生产者[未结束的事务](open)，并且不再接受它的请求。
drill:
  topic: { name: orders, replicas: [1, 2, 3] }
  transactionCoordinators: [3, 2, 1]
  producer: { transactional.id: billing }
  producers: { old: {}, new: {} }
  steps:
    - join: reader
    - begin: old
    - produce: { count: 2, producer: old }
    - begin: new
    - produce: { count: 2, producer: new }
    - commit: new
    - until: { hw: 6 }
    - produce: { count: 1, producer: old }
    - commit: old
dependsOn: [isolation.level]
scenes:
  - steps: [join, begin, produce]
    shows: { members: [reader], leo: { 1: 2 }, markers: [] }
    en: A consumer is waiting. A producer begins a transaction, and writes two records.
    zh: 消费者在等待。生产者开启事务，写入两条消息。
  - steps: [begin]
    shows: { markers: [ABORT] }
    en: The producer seems dead, and a new one starts under its id.
    zh: 这个生产者似乎挂了，新的生产者用它的 id 启动。
  - steps: [produce, commit, until]
    shows: { leo: { 1: 6, 2: 6, 3: 6 }, markers: [ABORT, COMMIT] }
    en: The new producer writes two records, and commits.
    zh: 新生产者写入两条消息并提交事务。
  - steps: [produce, commit]
    shows: { leo: { 1: 6, 2: 6, 3: 6 } }
    en: The old one wakes up, and tries to write a third record and commit.
    zh: 旧生产者醒了过来，试图写入第三条消息并提交。
question:
  after: 1
  en: A new producer will take over. The old one will then try one more record, and a commit. How many of the old one's records will the consumer read?
  zh: 新生产者即将接管，之后旧生产者会再试着写一条消息并提交。消费者会读到旧生产者的几条消息？
  measure: abortedRead
  choices: [0, 2, 3]
mistakes:
  0:
    en: An abort deletes nothing. This consumer does not wait for markers, so it was handed both records.
    zh: 中止不会删除任何消息。这个消费者不等事务标记，所以两条消息都交给了它。
  3:
    en: The third never reached the log. The old producer had been shut out.
    zh: 第三条根本没有写入日志，旧生产者已经被拒之门外。
rule:
  en: A transaction protects only consumers that ask for it. By default `isolation.level` is `read_uncommitted`, which reads aborted records too.
  zh: 事务只保护主动提出要求的消费者。`isolation.level` 默认是 `read_uncommitted`，连已中止的消息也会读到。
tries:
  - set: { isolation.level: read_committed }
    hint:
      en: Read only committed transactions
      zh: 只读已提交的事务
    mistakes:
      2:
        en: This consumer waited for the marker, and then passed over them.
        zh: 这个消费者等到了事务标记，然后跳过了它们。
      3:
        en: The third never reached the log, and this consumer left out the two that were aborted.
        zh: 第三条根本没有写入日志，而已中止的那两条被这个消费者跳过了。
    rule:
      en: The consumer now stops at the [LSO](lso) until a marker decides. The price is that one open transaction holds up every record behind it.
      zh: 消费者现在会停在 [LSO](lso)，等事务标记给出结果。代价是，一个未结束的事务会挡住它后面的所有消息。
turn:
  en: "The old producer has a transaction [open](open). Commit it yourself, and follow the messages until the [marker](marker) is in the log. Then go back, and abort it instead."
  zh: "旧生产者有一个[未结束的事务](open)。由你来提交它，跟着请求往下走，直到[事务标记](marker)写入日志。然后退回去，改成中止它。"
