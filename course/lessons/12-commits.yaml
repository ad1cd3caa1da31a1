title: { en: A group and its commits, zh: 消费者组与位移提交 }
idea:
  en: >-
    Reading does not remove a record. A [consumer group](group) keeps a bookmark instead, its [committed
    offset](commit), with a broker called its [coordinator](coordinator). When a member dies, a [rebalance](rebalance)
    gives its partition to another, and records can then be [read twice](read-twice). Once it has a member, the group
    is the bottom row of the picture.
  zh: >-
    消费并不会删除消息。[消费者组](group)用一个书签记录进度，即[已提交位移](commit)，交给一个叫 [coordinator](coordinator) 的 broker 保管。成员崩溃后，[rebalance](rebalance) 会把它的分区交给别的成员，这时消息有可能被[重复消费](read-twice)。有成员加入之后，图的最下面一行就是消费者组。
drill:
  topic: { name: orders, replicas: [1, 2, 3] }
  consumer: { enable.auto.commit: false, auto.commit.interval.ms: 500 }
  steps:
    - join: a
    - produce: 4
    - until: { consumed: 4 }
    - commit: a
    - produce: 3
    - until: { consumed: 7 }
    - wait: 2000
    - crash: a
    - join: b
    - wait: 4000
dependsOn: [enable.auto.commit, auto.commit.interval.ms, session.timeout.ms]
scenes:
  - steps: [join, produce, until, commit]
    shows: { members: [a], commit: 4 }
    en: Member a reads four records, and commits.
    zh: 成员 a 读了四条消息，并提交位移。
  - steps: [produce, until, wait]
    shows: { members: [a], highWatermark: 7 }
    en: It reads three more, and two seconds pass.
    zh: 它又读了三条，然后过去两秒。
  - steps: [crash, join, wait]
    shows: { members: [b] }
    en: Member a crashes, and member b takes over.
    zh: 成员 a 崩溃，成员 b 接手。
question:
  after: 1
  en: Member a will read three more records, and crash two seconds later. Member b takes over. How many records will be read twice?
  zh: 成员 a 会再读三条消息，两秒后崩溃，由成员 b 接手。有多少条消息会被重复消费？
  measure: readTwice
  choices: [0, 3, 7]
mistakes:
  0:
    en: The group does not know what a member has read. It knows only what was committed.
    zh: 消费者组不知道成员读过什么，只知道它提交过什么。
  7:
    en: The bookmark belongs to the group, and outlives the member.
    zh: 书签属于整个组，不会随成员一起消失。
rule:
  en: A new member starts at the committed offset. Whatever was read after the last commit is [read twice](read-twice), though the log holds it once.
  zh: 新成员从已提交位移开始读。最后一次提交之后读过的消息都会被[重复消费](read-twice)，尽管日志里只有一份。
tries:
  - set: { enable.auto.commit: true }
    hint:
      en: Commit every half second
      zh: 每半秒自动提交一次
    mistakes:
      3:
        en: The timer moved the bookmark before the crash.
        zh: 崩溃之前，定时提交已经移动了书签。
      7:
        en: The bookmark belongs to the group, and outlives the member.
        zh: 书签属于整个组，不会随成员一起消失。
    rule:
      en: A timer makes a repeat less likely, but cannot rule it out. A crash between a read and the next commit would still repeat that read.
      zh: 定时提交只能降低重复的可能，无法完全避免。如果在读取之后、下次提交之前崩溃，仍然会重复消费。
turn:
  en: "Produce two records, and play until member a has read them. Let it leave instead of crashing, and add another member. Is anything [read twice](read-twice) now?"
  zh: "写入两条消息，播放到成员 a 读完。这次让它正常退出而不是崩溃，再添加一个成员。现在还有[重复消费](read-twice)吗？"
