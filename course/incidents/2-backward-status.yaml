title: { en: The parcel that went backwards, zh: 倒退的物流状态 }
idea:
  en: >-
    A customer saw "delivered", and then "on its way". One [producer](producer) sends each update in order, to one
    [partition](partition), and every write succeeded. The boxes are numbered in the order of sending.
  zh: >-
    用户先看到“已签收”，接着又变成了“运输中”。所有更新都由同一个[生产者](producer)按顺序发往同一个[分区](partition)，而且每次写入都成功了。方块里的数字就是发送的顺序。
drill: retry-reordering
scenes:
  - steps: [produce]
    shows: { leo: { 1: 2, 2: 2 } }
    en: Two updates are stored.
    zh: 两条更新已写入。
  - steps: [isolate, until, delay]
    shows: { isr: [1] }
    en: Broker 2 drops out, and the clients' network is slow.
    zh: Broker 2 掉线，客户端的网络也变慢了。
  - steps: [produce, until]
    shows: { leo: { 1: 2 } }
    en: The service sends "on its way".
    zh: 服务发送“运输中”。
  - steps: [heal, until, produce, until]
    shows: { isr: [1, 2], leo: { 1: 4 } }
    en: The network recovers, and the service sends "delivered".
    zh: 网络恢复，服务发送“已签收”。
knobs:
  enable.idempotence: [false, true]
  max.in.flight.requests.per.connection: [5, 1]
  retry.backoff.ms: [100, 1000]
rule:
  en: >-
    With several requests on their way, a retry can land behind a later record. Either of two settings keeps the
    order. One allows only one request at a time, which slows a busy producer. The other is
    [idempotence](idempotence), which has no such price.
  zh: 同时有多个请求在途时，重试的消息可能落到后发的消息之后。有两个配置都能保住顺序，任选其一即可：一次只发一个请求，但这会拖慢繁忙的生产者；或者开启[幂等性](idempotence)，它没有这个代价。
