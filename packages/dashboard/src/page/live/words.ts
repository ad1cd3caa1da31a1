import { formatCount, formatNumber } from "../format.ts";

const en = {
  replicas: "Replicas",
  dismiss: "Dismiss",
  aroundOffset: "Around offset",
  backToEnd: "Back to the end",
  notYet: "This partition did not exist yet",
  noSuch: (partition = "such partition") => `There is no ${partition}. Pick one under Partitions.`,
  traffic: (isOn: boolean) => `${isOn ? "Pause" : "Start"} demo traffic`,
  ledger: "Ledger",
  ledgerIsNow: "These are the counts now, and not at the moment that is shown.",
  timeline: "Timeline",
  pickLine: "Pick a line to see that moment",
  drag: "Drag back in time",
  now: "Now",
  backToNow: "Back to now",
  value: "Record value",
  valueHint: "Value (optional)",
  produce: "Produce",
  internal: "Only the brokers write to this topic. To produce, pick another under Partitions.",
  answer: "The producer's answer",
  partitions: "Partitions",
  health: (troubled: number, all: number, records: number) =>
    `${troubled > 0 ? `${formatNumber(troubled)} of ${formatNumber(all)} in trouble` : `${formatNumber(all)} in sync`} · ${formatCount(records, "offset")} committed`,
  tile: (leader: number | null, isr: number, replicas: number) =>
    `${leader === null ? "no leader" : `leader ${leader}`}, ${isr} of ${replicas} replicas in the ISR`,
  onTopic: (topic: string) => `on ${topic},`,
  lag: "lag",
  unknown: "unknown",
};

const zh: typeof en = {
  replicas: "副本",
  dismiss: "关闭",
  aroundOffset: "查看 offset",
  backToEnd: "回到日志末端",
  notYet: "那时还没有这个分区",
  noSuch: (partition = "") => `没有分区 ${partition}，请在“分区”中另选一个。`,
  traffic: (isOn) => (isOn ? "停止持续写入" : "每秒写入一条"),
  ledger: "账本",
  ledgerIsNow: "这是现在的计数，不是图中那一刻的。",
  timeline: "时间线",
  pickLine: "选一行，查看那一刻",
  drag: "拖动以回看",
  now: "现在",
  backToNow: "回到现在",
  value: "消息内容",
  valueHint: "内容（可不填）",
  produce: "写入",
  internal: "只有 broker 自己会写入这个主题。要写入消息，请在“分区”中另选一个。",
  answer: "生产者得到的结果",
  partitions: "分区",
  health: (troubled, all, records) =>
    `${troubled > 0 ? `${formatNumber(all)} 个中有 ${formatNumber(troubled)} 个异常` : `${formatNumber(all)} 个已同步`} · 已提交 ${formatNumber(records)} 个 offset`,
  tile: (leader, isr, replicas) =>
    `${leader === null ? "没有 leader" : `leader ${leader}`}，${replicas} 个副本中有 ${isr} 个在 ISR 中`,
  onTopic: (topic) => `消费 ${topic}，`,
  lag: "积压",
  unknown: "未知",
};

export const LIVE_WORDS = { en, zh };
