title: { en: "One record, message by message", zh: 跟着一条消息走一遍 }
idea:
  en: >-
    With `acks=all` the [leader](leader) answers only once the whole [ISR](isr) has the record. But how does it know?
    No [follower](follower) ever says "I have it": it only sends one [fetch](fetch) after another, to ask for more.
    Here time stops at every request and every answer, and the map shows which one has just arrived. Broker 3 is a
    little further away than broker 2.
  zh: >-
    `acks=all` 时，[leader](leader) 要等整个 [ISR](isr) 都有了这条消息才会回答。可它是怎么知道的？[follower](follower) 从来不会说“我收到了”，只会一个接一个地发 [fetch](fetch)，索取更多消息。这一课里，时间会停在每个请求和响应上，网络图会标出刚刚送达的那一个。Broker 3 比 broker 2 稍远一点。
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { min.insync.replicas: 2 } }
  producer: { acks: all }
  steps: [{ delay: [1, 3, 5] }, { produce: { count: 1, await: false } }]
dependsOn: [acks]
scenes:
  - message: { name: Produce, from: clients, to: 1 }
    shows: { leo: { 1: 1, 2: 0, 3: 0 } }
    en: The record reaches the leader, which appends it and holds back its answer.
    zh: 消息到达 leader。leader 追加了它，但先不回答。
  - message: { name: Fetch, from: 1, to: 2 }
    shows: { leo: { 2: 1, 3: 0 } }
    en: Broker 2 had a fetch waiting at the leader. Its answer brings the record.
    zh: Broker 2 早有一个 fetch 等在 leader 那里，响应把这条消息带了回来。
  - message: { name: Fetch, from: 2, to: 1 }
    shows: { leo: { 2: 1, 3: 0 }, highWatermark: 0 }
    en: Broker 2 fetches again, now from offset 1. That tells the leader that it holds offset 0.
    zh: Broker 2 再次 fetch，这次从 offset 1 开始。leader 由此知道它已经有了 offset 0。
  - message: { name: Fetch, from: 1, to: 3 }
    shows: { leo: { 1: 1, 2: 1, 3: 1 }, highWatermark: 0 }
    en: Broker 3 gets the record too. All three replicas hold it.
    zh: Broker 3 也拿到了这条消息。三个副本都有它了。
  - message: { name: Fetch, from: 3, to: 1 }
    shows: { highWatermark: 1 }
    en: Broker 3 fetches from offset 1. Only now does the [high watermark](hw) move.
    zh: Broker 3 从 offset 1 开始 fetch。直到这时，[高水位](hw)才前进。
  - message: { name: Produce, from: 1, to: clients }
    shows: { heard: { 1: 1, 2: 0, 3: 0 } }
    en: The producer gets its answer. The followers have not heard of the new high watermark.
    zh: 生产者收到了响应。follower 还不知道高水位已经前进。
  - message: { name: Fetch, from: 1, to: 2 }
    shows: { heard: { 2: 1 } }
    en: A follower hears of it with the answer to its next fetch.
    zh: follower 要等下一个 fetch 响应才会得知。
question:
  after: 3
  measuredAfter: 4
  en: Broker 3 is about to store the record, and then all three replicas will hold it. How many records can a consumer read at that very moment?
  zh: Broker 3 马上就会存下这条消息，届时三个副本都有它。就在那一刻，消费者能读到几条消息？
  measure: highWatermark
  choices: [0, 1]
mistakes:
  1:
    en: Every replica had the record, but the leader could not know that until broker 3 had fetched again.
    zh: 每个副本确实都有了这条消息，但在 broker 3 再次 fetch 之前，leader 无从得知。
rule:
  en: A follower's next fetch is its acknowledgement. By asking for offset 1, it shows that it holds everything before that.
  zh: follower 的下一次 fetch 就是它的确认：请求 offset 1，就表明它已经有了之前的全部消息。
turn:
  en: Produce a record, and step until both followers have stored it. Kill the leader before it can answer. Is the record lost, and what is the producer told?
  zh: 写入一条消息，一条一条往下走，直到两个 follower 都存下了它。趁 leader 还没回答就杀掉它。消息会丢吗？生产者最后得到什么结果？
