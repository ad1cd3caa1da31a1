import { ProduceError, type RecordMetadata } from "@tidemark/client";
import type { Acks } from "@tidemark/metadata";
import type { ProduceAnswer } from "../model.ts";

/** What the page shows until the producer has its answer. */
export const waitingAnswer = (acks: Acks): ProduceAnswer => ({
  outcome: "waiting",
  text: `Waiting for an answer with acks=${acks}`,
  zh: `正在等待响应（acks=${acks}）`,
});

/** Puts a producer's answer for one record into words. */
export function describeAnswer(answer: RecordMetadata | ProduceError, acks: Acks, tookMs: number): ProduceAnswer {
  if (answer instanceof ProduceError) {
    const [outcome, meaning] = answer.mayHaveBeenWritten
      ? (["unknown", "无法确定消息是否已写入"] as const)
      : (["refused", "消息没有写入"] as const);
    return { outcome, text: answer.message, zh: `写入失败（${answer.code}），${meaning}。` };
  }
  if (acks === "0") {
    return { outcome: "acked", text: "Sent. With acks=0 no answer comes.", zh: "已发出。acks=0 不会收到响应。" };
  }
  const [{ offset }, took] = [answer, `${Math.round(tookMs)} ms`];
  return {
    outcome: "acked",
    text: `Acknowledged at offset ${offset} after ${took}, with acks=${acks}.`,
    zh: `${took} 后得到确认，offset 为 ${offset}（acks=${acks}）。`,
  };
}
