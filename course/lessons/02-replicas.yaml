title: { en: "Replicas: AR, ISR and OSR", zh: 副本：AR、ISR 与 OSR }
idea:
  en: >-
    One disk can fail, so Kafka keeps the log on several brokers. These [replicas](replica) are the [AR](ar). One is the
    [leader](leader) and takes the writes; each [follower](follower) copies it. Those that keep up form the [ISR](isr), and
    the rest are the [OSR](osr). A [controller](controller) keeps the list, and listens for each broker's heartbeat.
  zh: >-
    磁盘会坏，所以 Kafka 把日志存在多个 broker 上，这些[副本](replica)合称 [AR](ar)。其中一个是 [leader](leader)，负责接收写入；其余的 [follower](follower) 从它复制。跟得上的副本组成 [ISR](isr)，跟不上的属于 [OSR](osr)。[controller](controller) 保管这份名单，并监听每个 broker 的心跳。
drill:
  cluster: { broker.session.timeout.ms: 1500 }
  topic: { name: orders, replicas: [1, 2, 3] }
  steps: [{ produce: 3 }, { kill: 3 }, { wait: 3000 }]
scenes:
  - {
      steps: [produce],
      en: Three records go to the leader. Both followers copy them.,
      zh: 三条消息写入 leader，两个 follower 都完成了复制。,
    }
  - { steps: [kill], en: Broker 3 is killed., zh: Broker 3 被杀掉。 }
  - { steps: [wait], en: Three seconds pass without a write., zh: 三秒过去，其间没有写入。 }
question:
  after: 1
  en: Broker 3 has every record. It will be killed, and nothing more will be written. Who is in the ISR three seconds later?
  zh: Broker 3 拥有全部消息。它即将被杀掉，之后不再有写入。三秒后 ISR 里有谁？
  measure: isr
  choices:
    - {
        value: "1, 2, 3",
        en: Having every record is not enough. A member must also be alive.,
        zh: 只拥有全部消息还不够，ISR 的成员还必须活着。,
      }
    - {
        value: "1, 2",
        en: Nobody sees a broker die. Its silence has to last for the whole session time-out.,
        zh: 没有谁能直接看到 broker 宕机，必须等心跳中断满一个会话超时。,
      }
    - {
        value: "1",
        en: "Each follower is judged alone, and broker 2 is well.",
        zh: 每个 follower 是单独判断的，broker 2 一切正常。,
      }
rule:
  en: >-
    After `broker.session.timeout.ms` without a heartbeat, a broker is [fenced](fenced) and moves from the ISR to the OSR.
    It stays in the AR, and rejoins the ISR once it is back and has caught up.
  zh: >-
    心跳中断超过 `broker.session.timeout.ms`，broker 就被标记为 [fenced](fenced)，从 ISR 移到 OSR。它仍属于 AR，恢复并追上之后会重新加入 ISR。
tries:
  - set: { broker.session.timeout.ms: 9000 }
    hint: { en: "Wait nine seconds for a heartbeat, as Kafka does", zh: 像 Kafka 默认的那样，等心跳九秒 }
    en: The ISR is what the cluster believes, and that trails the truth. Until the time-out ends, a dead broker counts as in sync.
    zh: ISR 只是集群的判断，总比事实慢一步。超时到期之前，宕机的 broker 仍被当作同步副本。
turn:
  en: "Kill the [leader](leader) instead, and press Play. Who takes over, and who is left in the [ISR](isr)? Then start it again."
  zh: "这次换成杀掉 [leader](leader)，再点“播放”。谁会接任？[ISR](isr) 里还剩谁？然后再把它启动起来。"
