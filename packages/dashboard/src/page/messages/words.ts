import type { LinkEnd } from "@tidemark/runtime";
import type { Message } from "../../model.ts";

/**
 * The purpose of each kind of request, and of its answer. What a single message did comes from the cluster's events.
 */
type Purposes = Record<string, readonly [request: string, answer: string]>;

const en = {
  messages: "Messages",
  party: (end: LinkEnd, client: Message["client"]): string =>
    typeof end === "number"
      ? `broker ${end}`
      : end === "controller"
        ? "the controller"
        : client!.kind === "admin"
          ? "an admin client"
          : client!.name === "main"
            ? "the producer"
            : `${client!.kind} ${client!.name}`,
  title: ({ name, isAnswer, from, to, client }: Message): string =>
    `${isAnswer ? `The answer to ${name}` : name}, from ${en.party(from, client)} to ${en.party(to, client)}`,
  fates: { travelling: "on its way", arrived: "arrived", dropped: "never arrived" },
  changed: "What it changed",
  unchanged: {
    travelling: "Nothing yet: it has not arrived.",
    arrived: "Its receiver reported no change as it arrived.",
    dropped: "Nothing: its connection ended, or its sender gave up, before it arrived.",
  },
  toClient: "A client reports no events. The fields are what it has been told.",
  fullStop: ".",
  decidedIn: "decided in",
  handledIn: "Handled in",
  none: "Press Next message, or pick a message, to see what it carries and what it changes.",
  noneYet: "No message yet. Produce a record, or break something.",
  purposes: {
    Produce: [
      "A producer asks the leader to append a batch.",
      "The leader tells the producer what became of its batch.",
    ],
    Fetch: [
      "A reader asks for the records from an offset on. A follower's fetch is also its acknowledgement.",
      "The leader sends what it has from that offset, and its high watermark.",
    ],
    Metadata: [
      "A client asks which broker leads each partition.",
      "The broker tells what it last heard from the controller.",
    ],
    heartbeat: ["A broker tells the controller that it is alive.", "The controller says whether the broker is fenced."],
    "fetch-metadata": [
      "A broker asks the controller for the next change, and waits.",
      "The controller tells the broker what has changed.",
    ],
    "alter-partition": [
      "A leader proposes a new ISR. It takes effect only if the controller accepts it.",
      "The controller gives its decision on the ISR.",
    ],
    "register-broker": [
      "A broker that has started makes itself known.",
      "The controller gives it a broker epoch, or tells it to wait.",
    ],
  } as Purposes,
};

const zh: typeof en = {
  messages: "请求与响应",
  party: (end, client) =>
    typeof end === "number"
      ? `broker ${end}`
      : end === "controller"
        ? "controller"
        : client!.kind === "admin"
          ? "管理客户端"
          : client!.name === "main"
            ? "生产者"
            : `${client!.kind === "member" ? "成员" : "生产者"} ${client!.name}`,
  title: ({ name, isAnswer, from, to, client }) =>
    `${name} ${isAnswer ? "响应" : "请求"}：${zh.party(from, client)} → ${zh.party(to, client)}`,
  fates: { travelling: "在途中", arrived: "已送达", dropped: "没有送达" },
  changed: "它改变了什么",
  unchanged: {
    travelling: "还没有：它尚未送达。",
    arrived: "送达时，接收方没有报告任何变化。",
    dropped: "没有：送达之前，连接已经断开，或者发送方已经放弃。",
  },
  toClient: "客户端不报告事件。它得知的内容就是这些字段。",
  fullStop: "。",
  decidedIn: "决定于",
  handledIn: "处理它的代码：",
  none: "点“下一条”，或者选一条请求或响应，看看它带着什么，又改变了什么。",
  noneYet: "还没有请求。写入一条消息，或者搞点破坏。",
  purposes: {
    Produce: ["生产者请 leader 追加一个批次。", "leader 告诉生产者这个批次的结果。"],
    Fetch: [
      "读取方请求从某个 offset 开始的消息。follower 的 fetch 同时也是它的确认。",
      "leader 送去从那个 offset 开始的消息，以及自己的高水位。",
    ],
    Metadata: ["客户端询问每个分区的 leader 是谁。", "broker 转告它最近从 controller 得知的情况。"],
    heartbeat: ["broker 告诉 controller 自己还活着。", "controller 告知这个 broker 是否已被判定下线。"],
    "fetch-metadata": ["broker 向 controller 索要下一次变更，并等待。", "controller 把变更告诉 broker。"],
    "alter-partition": ["leader 提议新的 ISR，只有 controller 能让它生效。", "controller 给出对这个 ISR 的决定。"],
    "register-broker": ["刚启动的 broker 前来注册。", "controller 分配 broker epoch，或者让它等待。"],
  },
};

export const MESSAGE_WORDS = { en, zh };
