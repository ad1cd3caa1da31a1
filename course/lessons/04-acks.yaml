title: { en: "acks: when is a write done?", zh: acks：写入何时算成功 }
idea:
  en: >-
    A producer chooses with [acks](acks) how long it waits before it tells your program "done". With `acks=1` the leader's
    word is enough. A record that was [acknowledged](acked) and is later missing is [lost](lost): the worst outcome, because
    nobody will send it again.
  zh: >-
    生产者用 [acks](acks) 决定等到什么时候才向你的程序报告“成功”。`acks=1` 时，leader 一个人点头就够了。[已确认](acked)的消息后来却不见了，才叫[丢失](lost)。这是最坏的结果，因为没有人会再发一次。
drill: isolated-leader
scenes:
  - { steps: [produce], en: Three records reach every replica., zh: 三条消息复制到了所有副本。 }
  - {
      steps: [isolate],
      en: The leader is cut off from the other brokers and the controller. The producer can still reach it.,
      zh: leader 与其他 broker 和 controller 失去联系，但生产者仍能连上它。,
    }
  - { steps: [produce], en: The producer writes two records., zh: 生产者写入两条消息。 }
  - {
      steps: [until, produce],
      en: "Broker 2 has been elected, and the producer writes two more.",
      zh: Broker 2 已当选 leader，生产者又写入两条。,
    }
  - {
      steps: [heal, until, produce],
      en: "The network is mended, and one last record is written.",
      zh: 网络恢复，再写入最后一条消息。,
    }
question:
  after: 2
  en: Four records will be written while broker 1 is cut off, two of them after broker 2 has replaced it. How many acknowledged records will be lost?
  zh: Broker 1 失联期间会写入四条消息，其中两条写在 broker 2 接任之后。会丢失多少条已确认的消息？
  measure: lost
  choices:
    - {
        value: 0,
        en: '"Done" meant only that the producer had stopped waiting. No other broker had a copy.',
        zh: “成功”只表示生产者不再等待，其他 broker 上并没有拷贝。,
      }
    - {
        value: 2,
        en: "The election changes nothing by itself: nobody can tell broker 1, or its producer.",
        zh: 选举本身改变不了什么：没有人能通知 broker 1，也没有人通知它的生产者。,
      }
    - {
        value: 4,
        en: A write that is never acknowledged cannot be lost. The producer knows that it is not done.,
        zh: 没有被确认的写入谈不上丢失，生产者知道它还没成功。,
      }
rule:
  en: A [stale leader](stale-leader) takes writes for as long as it is cut off, and deletes them when it returns. Whether they were acknowledged depends on acks.
  zh: "[过期 leader](stale-leader) 在失联期间会一直接收写入，恢复后再把它们删掉。这些写入是否被确认过，取决于 acks。"
tries:
  - set: { acks: all }
    hint: { en: Wait for the whole ISR, zh: 等待整个 ISR }
    en: The old leader cannot get its followers' word, so it acknowledges nothing. The producer retries at the new leader, or reports a failure.
    zh: 旧 leader 等不到 follower 的回应，什么也确认不了。生产者会向新 leader 重试，或者报告失败。
turn:
  en: "Broker 1 is cut off. Produce one record with each of the three values of [acks](acks), and let time run. Then heal all and count. Which of them are lost?"
  zh: "Broker 1 已经失联。用 [acks](acks) 的三种取值各写入一条消息，让时间走一会儿，然后全部修复并清点。哪几条丢了？"
