import type { Picture, ReplicaRow, Situation, Translated } from "../../model.ts";
import { brokers, formatCount } from "../format.ts";

type Headlines = Record<Situation, [label: string, tell: (ids: readonly number[], picture: Picture) => string]>;

const leading = ({ rows }: Picture): ReplicaRow => rows.find(({ role }) => role === "leader")!;
const waiting = (picture: Picture): number => leading(picture).leo - picture.highWatermark;

const en: Headlines = {
  unconfirmed: [
    "Unconfirmed leader",
    (ids) =>
      `the controller says that the partition has no leader. That news has not reached ${brokers(ids)}, where reads and writes go on.`,
  ],
  offline: [
    "Offline",
    (ids) =>
      `nothing can be written or read. ${ids.length > 0 ? `A clean election needs broker ${ids.join(" or ")}.` : "No clean election is possible."}`,
  ],
  leaderAway: [
    "Leader away",
    (ids, picture) => {
      const { state } = leading(picture);
      return `${brokers(ids)} ${state === "silent" ? "does not answer" : `is ${state}`}, and stays leader until the controller fences it.`;
    },
  ],
  unheard: [
    "Not heard yet",
    (ids, picture) =>
      leading(picture).serves
        ? `the controller has changed the partition, and ${brokers(ids)} still acts on its earlier state.`
        : `the controller has made ${brokers(ids)} the leader, and that broker has not begun to lead.`,
  ],
  twoLeaders: [
    "Two leaders",
    (ids, { leader }) =>
      `${brokers(ids)} ${ids.length === 1 ? "has" : "have"} not heard that broker ${leader} took over. Whatever is written there now will be truncated.`,
  ],
  diverged: ["Diverged", (ids, { leader }) => `leader ${leader} does not have the striped records on ${brokers(ids)}.`],
  belowMinIsr: [
    "Below min ISR",
    (_, { isr, minIsr, elrEnabled }) =>
      `the ISR has ${isr.length} of the ${minIsr} replicas it needs, so acks=all writes are refused. ` +
      (elrEnabled
        ? "Other writes are stored, and the high watermark stands still."
        : "acks=0 and acks=1 writes still go in."),
  ],
  waiting: [
    "Waiting",
    (ids, picture) =>
      `${formatCount(waiting(picture), "record")} cannot be committed without ${brokers(ids)}, which the ISR still lists.`,
  ],
  underReplicated: [
    "Under-replicated",
    (ids, { isr }) =>
      `the ISR lacks ${brokers(ids)}, so acks=all now means ${isr.length === 1 ? "the leader's copy alone" : `${isr.length} copies`}.`,
  ],
  followerAway: ["Follower away", (ids) => `the ISR still lists ${brokers(ids)}.`],
  reassigning: ["Reassigning", (ids) => `the partition is being moved to ${brokers(ids)}, not yet in the ISR.`],
  inSync: [
    "In sync",
    (_, { leader, leaderEpoch }) => `broker ${leader} leads in epoch ${leaderEpoch}, and every replica is in the ISR.`,
  ],
};

const named = (ids: readonly number[]): string => `broker ${ids.join("、")}`;

const zh: Headlines = {
  unconfirmed: [
    "Leader 未获确认",
    (ids) => `controller 认为这个分区没有 leader，但 ${named(ids)} 并不知情，仍在处理读写。`,
  ],
  offline: [
    "离线",
    (ids) =>
      `分区既不能写也不能读。${ids.length > 0 ? `正常选举需要 broker ${ids.join(" 或 ")} 恢复。` : "已无法进行正常选举。"}`,
  ],
  leaderAway: ["Leader 失联", (ids) => `${named(ids)} 没有响应；在 controller 判定它下线之前，它仍是 leader。`],
  unheard: [
    "尚未得知",
    (ids, picture) =>
      leading(picture).serves
        ? `controller 已经变更了这个分区，${named(ids)} 仍按旧的信息行事。`
        : `controller 已指定 ${named(ids)} 为 leader，但它还没有上任。`,
  ],
  twoLeaders: [
    "两个 leader",
    (ids, { leader }) =>
      `${named(ids)} 不知道 broker ${leader} 已经接任，它现在接收的消息，在它跟随新 leader 时都会被截断。`,
  ],
  diverged: ["日志分叉", (ids, { leader }) => `${named(ids)} 上带条纹的消息，leader ${leader} 并没有。`],
  belowMinIsr: [
    "低于 min ISR",
    (_, { isr, minIsr, elrEnabled }) =>
      `ISR 需要 ${minIsr} 个副本，现在只有 ${isr.length} 个，acks=all 的写入会被拒绝。` +
      (elrEnabled ? "其他写入仍会保存，但高水位不再前进。" : "acks=0 和 acks=1 仍可写入。"),
  ],
  waiting: ["等待中", (ids, picture) => `${named(ids)} 仍在 ISR 中，${waiting(picture)} 条消息要等它复制后才能提交。`],
  underReplicated: [
    "副本不足",
    (ids, { isr }) => `${named(ids)} 不在 ISR 中，acks=all 现在只意味着 ${isr.length} 份拷贝。`,
  ],
  followerAway: ["Follower 失联", (ids) => `${named(ids)} 没有响应，但仍在 ISR 中。`],
  reassigning: ["迁移中", (ids) => `分区正在迁往 ${named(ids)}，它还不在 ISR 中。`],
  inSync: [
    "已同步",
    (_, { leader, leaderEpoch }) => `broker ${leader} 是 epoch ${leaderEpoch} 的 leader，所有副本都在 ISR 中。`,
  ],
};

export const HEADLINES: Translated<Headlines> = { en, zh };
