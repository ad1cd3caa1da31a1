title: { en: The high watermark, zh: 高水位 }
idea:
  en: >-
    A record that only the leader has could vanish with it. So a [consumer](consumer) may read only up to the [high
    watermark](hw), drawn here as the edge of the water. Solid boxes lie below it and are [committed](committed).
    Dashed ones are stored, and still [uncommitted](uncommitted). Each follower hears of the mark a moment late. A
    follower that stays behind for longer than `replica.lag.time.max.ms` is dropped from the ISR.
  zh: >-
    只存在于 leader 上的消息，可能随 leader 一起消失。所以[消费者](consumer)只能读到[高水位](hw)为止，也就是图中水面的边缘。实心方块在水位之内，[已提交](committed)；虚线方块已经写入，但还[未提交](uncommitted)。follower 得知高水位总会稍晚一点；落后超过 `replica.lag.time.max.ms` 的 follower 会被移出 ISR。
drill:
  topic: { name: orders, replicas: [1, 2, 3], config: { replica.lag.time.max.ms: 30000 } }
  producer: { acks: 1 }
  steps: [{ produce: 3 }, { until: { hw: 3 } }, { cut: [1, 3] }, { produce: 2 }, { wait: 3000 }]
dependsOn: [replica.lag.time.max.ms]
scenes:
  - steps: [produce, until]
    shows: { leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records reach every replica.
    zh: 三条消息复制到了所有副本。
  - steps: [cut]
    shows: { leader: 1, leo: { 1: 3, 2: 3, 3: 3 } }
    en: The network between the leader and broker 3 is cut.
    zh: leader 与 broker 3 之间的网络被切断。
  - steps: [produce, wait]
    shows: { leo: { 1: 5, 2: 5, 3: 3 } }
    en: Two more records are written, and three seconds pass.
    zh: 再写入两条消息，然后过去三秒。
question:
  after: 2
  en: Two more records will reach brokers 1 and 2, but not broker 3. How many records can a consumer read three seconds later?
  zh: 接下来的两条消息能到达 broker 1 和 2，但到不了 broker 3。三秒后消费者能读到几条消息？
  measure: highWatermark
  choices: [0, 3, 5]
mistakes:
  0:
    en: What was committed stays readable.
    zh: 已提交的消息始终可读。
  5:
    en: "Broker 3's time has not run out, so it is still in the ISR. Two copies out of three are not enough: Kafka does not go by a majority."
    zh: Broker 3 落后的时间还没到上限，所以仍在 ISR 中。三份里有两份并不够，Kafka 不按多数派提交。
rule:
  en: The high watermark is the smallest [LEO](leo) in the [ISR](isr). The slowest member decides what consumers see.
  zh: 高水位是 [ISR](isr) 中最小的 [LEO](leo)。最慢的那个成员决定消费者能看到什么。
tries:
  - set: { replica.lag.time.max.ms: 1000 }
    hint:
      en: Give up on a follower after one second
      zh: follower 落后一秒就不再等它
    mistakes:
      0:
        en: What was committed stays readable.
        zh: 已提交的消息始终可读。
      3:
        en: A follower holds the high watermark back only while it is in the ISR, and broker 3's time ran out.
        zh: follower 只有还在 ISR 中时才会拖住高水位，而 broker 3 落后的时间已经超过了上限。
    rule:
      en: Once the leader drops the follower from the ISR, its LEO no longer counts, and the water rises without it.
      zh: leader 把这个 follower 移出 ISR 之后，它的 LEO 就不再算数，高水位随即前进。
turn:
  en: "Produce two records, and press Play. Then heal the link, and find the one message that moves the [high watermark](hw)."
  zh: "写入两条消息，点“播放”。然后修复连接，找出让[高水位](hw)前进的那一个请求。"
