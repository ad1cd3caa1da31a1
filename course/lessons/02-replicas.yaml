title: { en: "Replicas: AR, ISR and OSR", zh: 副本：AR、ISR 与 OSR }
idea:
  en: >-
    One disk can fail, so Kafka keeps the log on several brokers of a [cluster](cluster). These [replicas](replica)
    are the [AR](ar). One is the [leader](leader) and takes the writes; each [follower](follower) copies it. Those
    that keep up form the [ISR](isr), and the rest are the [OSR](osr). A producer that waits for the whole ISR is said
    to use [acks=all](acks). A [controller](controller) keeps the list, and counts a broker as alive while its
    [heartbeats](heartbeat) renew its [session](session).
  zh: >-
    磁盘会坏，所以 Kafka 把日志存在[集群](cluster)的多个 broker 上，这些[副本](replica)合称 [AR](ar)。其中一个是 [leader](leader)，负责接收写入；其余的 [follower](follower) 从它复制。跟得上的副本组成 [ISR](isr)，跟不上的属于 [OSR](osr)。生产者如果要等整个 ISR，就叫 [acks=all](acks)。[controller](controller) 保管这份名单；只要 broker 还在用[心跳](heartbeat)为[会话](session)续期，就算它活着。
drill:
  cluster: { broker.session.timeout.ms: 1500 }
  topic: { name: orders, replicas: [1, 2, 3] }
  steps: [{ produce: 3 }, { kill: 3 }, { wait: 3000 }]
dependsOn: [broker.session.timeout.ms]
scenes:
  - steps: [produce]
    shows: { leader: 1, leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three records go to the leader. Both followers copy them.
    zh: 三条消息写入 leader，两个 follower 都完成了复制。
  - steps: [kill]
    shows: { down: [3] }
    en: Broker 3 is killed.
    zh: Broker 3 被杀掉。
  - steps: [wait]
    shows: { down: [3], leo: { 1: 3, 2: 3, 3: 3 } }
    en: Three seconds pass without a write.
    zh: 三秒过去，其间没有写入。
question:
  after: 1
  en: Broker 3 has every record. It will be killed, and nothing more will be written. Who is in the ISR three seconds later?
  zh: Broker 3 拥有全部消息。它即将被杀掉，之后不再有写入。三秒后 ISR 里有谁？
  measure: isr
  choices: ["1, 2, 3", "1, 2", "1"]
mistakes:
  1:
    en: Each follower is judged alone, and broker 2 is healthy.
    zh: 每个 follower 是单独判断的，broker 2 一切正常。
  1, 2, 3:
    en: Having every record is not enough. Broker 3 was silent for longer than the session time-out, so it counts as dead.
    zh: 只拥有全部消息还不够。Broker 3 的心跳中断超过了会话超时，所以被判定为已下线。
rule:
  en: >-
    After `broker.session.timeout.ms` without a heartbeat, a broker is [fenced](fenced) and moves from the ISR to the OSR.
    It stays in the AR, and rejoins the ISR once it is back and has caught up.
  zh: >-
    心跳中断超过 `broker.session.timeout.ms`，broker 就被标记为 [fenced](fenced)，从 ISR 移到 OSR。它仍属于 AR，恢复并追上之后会重新加入 ISR。
tries:
  - set: { broker.session.timeout.ms: 9000 }
    hint:
      en: Wait nine seconds for a heartbeat, as Kafka does
      zh: 像 Kafka 默认的那样，等心跳九秒
    mistakes:
      1:
        en: Each follower is judged alone, and broker 2 is healthy.
        zh: 每个 follower 是单独判断的，broker 2 一切正常。
      1, 2:
        en: Nobody sees a broker die. Its silence has to last for the whole session time-out, and three seconds fall short of that.
        zh: 没有谁能直接看到 broker 宕机，必须等心跳中断满一个会话超时，而三秒还不够。
    rule:
      en: The ISR is what the cluster believes, and that trails the truth. Until the time-out ends, a dead broker counts as in sync.
      zh: ISR 只是集群的判断，总比事实慢一步。超时到期之前，宕机的 broker 仍被当作同步副本。
turn:
  en: "Kill the [leader](leader) instead, and press Play. Who takes over, and who is left in the [ISR](isr)? Then start it again."
  zh: "这次换成杀掉 [leader](leader)，再点“播放”。谁会接任？[ISR](isr) 里还剩谁？然后再把它启动起来。"
