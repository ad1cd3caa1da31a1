// The timeline and a message's effects in Chinese, for the course's sandbox. A rare event stays in English.
import type { ClusterEvent, EventOf, TraceEvent } from "@tidemark/metadata";
import { idList, seconds } from "@tidemark/wording";
import { nodeInChinese } from "./nodes.ts";

const brokers = (ids: readonly (number | string)[]): string => ids.map(nodeInChinese).join("、");
const offsets = (from: number, to: number): string => `offset ${from}${to - from > 1 ? `–${to - 1}` : ""}`;
const eligible = (elr: readonly number[]): string => (elr.length > 0 ? `，ELR ${idList(elr)}` : "");

const ACTIONS: Record<string, (targets: string) => string> = {
  kill: (who) => `${who} 被杀掉`,
  stop: (who) => `${who} 正常关闭`,
  start: (who) => `${who} 启动`,
  pause: (who) => `${who} 被暂停`,
  resume: (who) => `${who} 恢复运行`,
  cut: (ends) => `${ends} 之间的连接被切断`,
  isolate: (who) => `${who} 与其他所有节点失去联系`,
  delay: (ends) => `${ends} 之间的通信变慢`,
  "drop-acks": (who) => `${who} 发给生产者的响应开始丢失`,
  "slow-disk": (who) => `${who} 的磁盘变慢`,
  "fill-disk": (who) => `${who} 的磁盘已满`,
  "power-off": (who) => `${who} 断电，未刷盘的数据随之丢失`,
  "wipe-disk": (who) => `${who} 宕机，磁盘被清空`,
  hold: () => "客户端的一部分请求将被扣住",
  release: () => "被扣住的请求已放行",
  fail: () => "客户端的一部分请求将收到错误",
  heal: () => "所有网络和磁盘都已修复",
};

/** A drill's notes arrive as English sentences and not as data, so a pattern has to recognise each one. */
const NOTES: readonly (readonly [RegExp, string])[] = [
  [/^(?:the producer|producer (\S+)) sends records? (\S+), and does not wait$/, "生产者 $1 发出第 $2 号消息"],
  [/^records? (\S+) acknowledged \((.*)\)$/, "第 $1 号消息已确认（$2）"],
  [
    /^records? (\S+): (\d+) acknowledged, (\d+) refused, (\d+) unknown$/,
    "第 $1 号消息：$2 条已确认，$3 条被拒绝，$4 条结果未知",
  ],
  [/^traffic starts, at up to (\d+) .*$/, "开始持续写入，每秒最多 $1 条"],
  [/^traffic stops$/, "停止持续写入"],
  [/^member (\S+) starts$/, "成员 $1 启动"],
  [/^member (\S+) starts to read (.*)$/, "成员 $1 开始消费 $2"],
  [/^member (\S+) stops reading ([^,]*).*$/, "成员 $1 停止消费 $2"],
  [/^member (\S+) has committed what it read$/, "成员 $1 提交了位移"],
  [/^member (\S+) commits and leaves$/, "成员 $1 提交位移并退出"],
  [/^member (\S+) crashes, after the group has read (\d+) records$/, "成员 $1 崩溃，此时消费者组已读 $2 条消息"],
  [/^member (\S+) is paused$/, "成员 $1 卡住了"],
  [/^member (\S+) is resumed$/, "成员 $1 恢复消费"],
  [/^transaction (\d+) of producer (\S+) begins$/, "生产者 $2 开启第 $1 个事务"],
  [/^transaction (\d+) of producer (\S+) is committed$/, "生产者 $2 的第 $1 个事务已提交"],
  [/^transaction (\d+) of producer (\S+) is aborted$/, "生产者 $2 的第 $1 个事务已中止"],
  [/^a consumer has read (\d+) records$/, "消费者已读到 $1 条消息"],
  [/^a new producer takes each transactional\.id.*$/, "新的生产者接管每个 transactional.id，未结束的事务随之结束"],
];

function note({ text }: EventOf<"note">): string | undefined {
  const [pattern, words] = NOTES.find(([known]) => known.test(text)) ?? [];
  return pattern && text.replace(pattern, words!).replace("  ", "");
}

function election({ leader, leaderEpoch, from, isr, unclean }: EventOf<"leader-elected">): string {
  const elected = `broker ${leader} 当选 epoch ${leaderEpoch} 的 leader`;
  return unclean
    ? `UNCLEAN 选举：${elected}`
    : from === "elr"
      ? `${elected}，它来自 ELR`
      : `${elected}；ISR ${idList(isr)}`;
}

const EVENTS: { [Kind in ClusterEvent["kind"]]?: (event: EventOf<Kind>, self: string) => string | undefined } = {
  action: ({ action, targets }) => ACTIONS[action]?.(brokers(targets)),
  note,
  "process-exited": ({ target }) => `${nodeInChinese(target)} 的进程已退出`,
  "controller-started": () => "controller 启动",
  "controller-unreachable": (_, self) => `${self} 联系不上 controller`,
  "controller-reached": ({ afterMs }, self) => `${self} 在 ${seconds(afterMs)} 后重新联系上 controller`,
  "registration-delayed": (_, self) => `${self} 等待上一次运行的会话过期，然后才能注册`,
  "broker-registered": ({ broker, brokerEpoch }) => `broker ${broker} 注册，broker epoch 为 ${brokerEpoch}`,
  "broker-serving": (_, self) => `${self} 开始提供服务`,
  "broker-unfenced": ({ broker }) => `broker ${broker} 重新被判定为在线`,
  "broker-fenced": ({ broker, silentMs }) =>
    `broker ${broker} ${silentMs === null ? "已关闭" : `心跳中断 ${seconds(silentMs)}`}，被判定下线（fenced）`,
  "broker-shutting-down": ({ broker }) => `broker ${broker} 开始正常关闭`,
  "broker-stopped": ({ clean }, self) => `${self} 停止运行${clean ? "，数据已全部刷盘" : ""}`,
  "disk-failed": ({ code }, self) => `${self} 因磁盘错误 ${code} 停止运行`,
  "topic-created": ({ topic, assignments }) => `创建 topic ${topic}，共 ${assignments.length} 个分区`,
  "config-changed": ({ topic, changes }) =>
    `topic ${topic} 的配置改为 ${Object.entries(changes)
      .map(([name, value]) => `${name}=${value}`)
      .join("，")}`,
  "leader-elected": election,
  "partition-offline": ({ isr, elr }) => `没有副本可以当 leader，分区离线；ISR ${idList(isr)}${eligible(elr)}`,
  "isr-shrunk": ({ removed, isr, elr }) => `${brokers(removed)} 被移出 ISR；ISR ${idList(isr)}${eligible(elr)}`,
  "isr-grown": ({ added, isr }) => `${brokers(added)} 加入 ISR；ISR ${idList(isr)}`,
  "isr-applied": ({ isr }, self) => `${self} 从此按 ISR ${idList(isr)} 提交`,
  "isr-change-refused": ({ leader, proposed, error }) =>
    `controller 拒绝了 broker ${leader} 提议的 ISR ${idList(proposed)}：${error}`,
  "elr-forfeited": ({ broker }) => `broker ${broker} 没有正常关闭，失去了 ELR 资格`,
  "became-leader": ({ leaderEpoch, leo }, self) => `${self} 成为 epoch ${leaderEpoch} 的 leader，LEO 为 ${leo}`,
  "became-follower": ({ leader, leo }, self) =>
    `${self} ${leader < 0 ? "没有 leader" : `跟随 broker ${leader}`}，LEO 为 ${leo}`,
  "follower-lagging": ({ follower, lagMs }, self) => `${self} 发现 broker ${follower} 已有 ${seconds(lagMs)} 没追上`,
  "log-truncated": ({ from, to }, self) => `${self} 截断日志，删除了 ${offsets(to, from)}`,
  "log-recovered": ({ leo }, self) => `${self} 恢复日志，LEO 为 ${leo}`,
  "segment-deleted": ({ from, to, cause }, self) => `${self} 删除了含 ${offsets(from, to)} 的日志段（${cause}）`,
  "records-dropped": ({ broker, from, to, cause }) =>
    `broker ${broker} 丢失了${cause === "power-cut" ? "尚未刷盘" : "磁盘上"}的 ${offsets(from, to)}`,
  "write-refused": ({ error, isr, minIsr }, self) =>
    `${self} 用 ${error} 回应写入；ISR ${idList(isr)}，min ISR ${minIsr}`,
  "duplicate-dropped": ({ baseOffset }, self) => `${self} 从序列号认出这是重试，回答第一次写入的 offset ${baseOffset}`,
  "request-held": ({ request }, self) => `一个 ${request} 请求被扣在 ${self} 之前`,
  "request-failed": ({ request, error }, self) => `发给 ${self} 的一个 ${request} 请求收到 ${error}`,
  "group-rebalancing": ({ group }) => `消费者组 ${group} 开始 rebalance`,
  "group-settled": ({ group, members }) => `消费者组 ${group} 已稳定，有 ${members} 个成员`,
  "group-loaded": ({ group }, self) => `${self} 成为消费者组 ${group} 的 coordinator`,
  "transaction-changed": ({ transactionalId, state }) => `事务 ${transactionalId} 进入 ${state} 状态`,
  "producer-fenced": ({ transactionalId, wasOpen }) =>
    `新的生产者接管 ${transactionalId}${wasOpen ? "，未结束的事务被中止" : ""}`,
  "marker-written": ({ type, offset }, self) =>
    `${self} 在 offset ${offset} 写入${type === "commit" ? "提交" : "中止"}标记`,
};

/** The event as a Chinese sentence that leaves out the partition's name, or undefined if it has no translation. */
export const eventInChinese = (event: ClusterEvent): string | undefined =>
  EVENTS[event.kind]?.(event as never, nodeInChinese(event.node));

export function traceInChinese(broker: number, event: TraceEvent): string {
  switch (event.kind) {
    case "records-appended":
      return `broker ${broker} 把消息追加到 ${offsets(event.from, event.to)}，leader epoch 为 ${event.leaderEpoch}`;
    case "answer-deferred":
      return `要等确认整个 ISR ${idList(event.isr)} 都有 offset ${event.lastOffset} 之后，才会发出响应`;
    case "follower-fetched": {
      const { follower, offset, logStartOffset } = event;
      const held = offset > logStartOffset ? `已有 ${offsets(logStartOffset, offset)}` : "还没有 leader 的任何消息";
      return `broker ${follower} 请求 offset ${offset}，可见它${held}`;
    }
    case "follower-diverged":
      return `broker ${event.follower} 请求 offset ${event.offset}，但它的日志已经分叉：在 leader 上，epoch ${event.epoch} 止于 ${event.endOffset}`;
    case "high-watermark-moved":
      return `高水位从 ${event.from} 前进到 ${event.to}`;
    case "records-copied":
      return `broker ${broker} 存下 ${offsets(event.from, event.to)}；leader 要等它下一次 fetch 才会知道`;
    case "high-watermark-learnt":
      return `broker ${broker} 得知高水位是 ${event.to}`;
  }
}
