// The causes of harm, in words for a beginner. A run gives them as data, so they can be told in either language.
import type { LossCause, LossKind } from "@tidemark/ledger";
import type { Translated } from "../../model.ts";
import { brokers } from "../format.ts";

const causes = {
  unreplicated: "The producer did not wait for the followers",
  "unclean-election": "A replica from outside the ISR became leader",
  "power-cut": "A broker came back without what it had not flushed, and led",
  duplicated: "A retry stored a record twice",
  reordered: "A retry landed behind a later record",
};

/** The causes from which a learner picks when diagnosing an incident. */
export const CAUSES: Translated<typeof causes> = {
  en: causes,
  zh: {
    unreplicated: "生产者没有等待 follower",
    "unclean-election": "ISR 之外的副本当上了 leader",
    "power-cut": "某个 broker 丢了未刷盘的数据，回来后却当上了 leader",
    duplicated: "重试让一条消息存了两次",
    reordered: "重试的消息落到了后发的消息之后",
  },
};

export const LOSSES: Translated<Partial<Record<LossKind, (cause: LossCause) => string>>> = {
  en: {
    unreplicated: ({ ackedBy, acks, successor }) =>
      `Broker ${ackedBy} took the write, and \`acks=${acks}\` waited for no follower. Broker ${successor!.broker} ` +
      (successor!.ledAlready ? "had replaced it already." : "was then elected without a copy."),
    "unclean-election": ({ ackedBy, isr = [], successor }) =>
      `Broker ${ackedBy} took the write while the ISR held only ${brokers(isr)}. Broker ${successor!.broker} had no copy, and won an [unclean election](unclean).`,
    "power-cut": ({ successor }) =>
      `Broker ${successor!.broker} lost power before it had [flushed](flush) the write. It was elected all the same, and the others followed it.`,
    "never-arrived": () => "The producer counted the write as done once it was sent, and no broker stored it.",
  },
  zh: {
    unreplicated: ({ ackedBy, acks, successor }) =>
      `Broker ${ackedBy} 接收了写入，\`acks=${acks}\` 没有等待任何 follower。` +
      (successor!.ledAlready
        ? `而此时 broker ${successor!.broker} 早已取代了它。`
        : `随后没有这份拷贝的 broker ${successor!.broker} 当选。`),
    "unclean-election": ({ ackedBy, isr = [], successor }) =>
      `Broker ${ackedBy} 接收写入时，ISR 中只有 broker ${isr.join("、")}。Broker ${successor!.broker} 没有这份拷贝，却通过 [unclean 选举](unclean)当选。`,
    "power-cut": ({ successor }) =>
      `Broker ${successor!.broker} 还没[刷盘](flush)就断电了。它照样当选，其他副本也跟着它截断。`,
    "never-arrived": () => "生产者发出消息就算作成功，但没有任何 broker 存下它。",
  },
};

/** How a retry does each harm. */
export const RETRIES: Translated<Record<"duplicated" | "reordered", string>> = {
  en: {
    duplicated: "The first attempt was stored, the producer was not told, and its retry was stored too.",
    reordered: "It was stored ahead of a record that had been sent earlier.",
  },
  zh: {
    duplicated: "第一次发送已经写入，生产者却不知道，于是重试又写入了一次。",
    reordered: "它排在了更早发送的消息之前。",
  },
};
