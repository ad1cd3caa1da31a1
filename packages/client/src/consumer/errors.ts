import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { KafkaError } from "../errors.ts";

/** The consumer had read up to `position`, but the new leader's log is a different one from `divergedAt` on. */
export interface Truncation extends TopicPartition {
  readonly position: number;
  readonly divergedAt: number;
}

/** Records that the consumer had read are gone. It has moved back to `divergedAt`, and can be polled again. */
export class LogTruncationError extends KafkaError {
  override readonly name = "LogTruncationError";

  constructor(readonly truncation: Truncation) {
    super("LOG_TRUNCATION", describeTruncation(truncation));
  }
}

export function describeTruncation(truncation: Truncation): string {
  const { position, divergedAt } = truncation;
  const gone = position - divergedAt === 1 ? `offset ${divergedAt}` : `offsets ${divergedAt} to ${position - 1}`;
  return `${partitionName(truncation)} was truncated: its new leader lacks what was read at ${gone}. Reading goes on from offset ${divergedAt}.`;
}
