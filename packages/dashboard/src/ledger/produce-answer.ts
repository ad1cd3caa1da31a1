import type { Acks } from "@tidemark/metadata";
import type { ProduceAnswer } from "../model.ts";

/** What the page shows until the producer has its answer. */
export const waitingAnswer = (acks: Acks): ProduceAnswer => ({
  outcome: "waiting",
  text: `Waiting for an answer with acks=${acks}`,
  zh: `正在等待响应（acks=${acks}）`,
});
