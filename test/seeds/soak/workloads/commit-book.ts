import { partitionName, type TopicPartition } from "@tidemark/protocol";

export const NO_COMMIT = -1;

/** What became of a request: it succeeded, it was answered with an error, or no answer came. */
export type Fate = "acknowledged" | "failed" | "unanswered";

/** The offsets that a group's coordinator may give, from what one client has asked of it, one request at a time. */
export class CommitBook {
  private readonly possible = new Map<string, number[]>();
  /** A request without an answer may still be on its way, and land after any later one. */
  private readonly strays = new Map<string, number[]>();

  /** A write that failed may be in the log all the same, but never after a later one. */
  note(partition: TopicPartition, offset: number, fate: Fate): void {
    const name = partitionName(partition);
    if (fate === "unanswered") this.strays.set(name, [...(this.strays.get(name) ?? []), offset]);
    else this.possible.set(name, fate === "failed" ? [...(this.possible.get(name) ?? [NO_COMMIT]), offset] : [offset]);
  }

  allowed(partition: TopicPartition): number[] {
    const name = partitionName(partition);
    return [...(this.possible.get(name) ?? [NO_COMMIT]), ...(this.strays.get(name) ?? [])];
  }
}
