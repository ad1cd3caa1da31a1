import { ACKS_ALL, ErrorCode } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import { refused, type Refused } from "../refused.ts";
import type { Appended, Leader } from "./leader.ts";
import type { AppendOrigin } from "./validate-batch.ts";

interface WriteOptions {
  readonly acks: number;
  /** How long acks=all waits for the ISR. */
  readonly timeoutMs: number;
  readonly origin?: AppendOrigin;
}

/**
 * Every write to a partition that this broker leads goes through here, whether a producer or a coordinator makes it.
 * The queue keeps writes in order while a slow disk holds them up.
 */
export class WriteQueue {
  /** The last write that waits for the disk. Later writes wait behind it, even if the disk has recovered. */
  private lastInLine: Promise<unknown> | undefined;

  constructor(private readonly disk: Disk) {}

  get isWaitingForDisk(): boolean {
    return this.lastInLine !== undefined;
  }

  /**
   * Appends batches, and under acks=all waits for the ISR. Writes reach the log in the order of the calls. `batches` is
   * called just before the append, so what it returns can depend on every earlier write. Resolves with the place of the
   * last batch, or with undefined if there was no batch. A write that is refused after its append stays in the log.
   */
  async write(
    leader: Leader,
    batches: () => readonly Buffer[] | Refused,
    { acks, timeoutMs, origin }: WriteOptions,
  ): Promise<Appended | Refused | undefined> {
    const busy = this.disk.busy();
    if (busy || this.lastInLine) {
      const turn = (this.lastInLine = Promise.all([this.lastInLine, busy]).then(() => {}));
      await turn;
      if (this.lastInLine === turn) this.lastInLine = undefined;
    }
    if (!leader.isCurrent) return refuse(leader, ErrorCode.NOT_LEADER_OR_FOLLOWER, acks);

    const decided = batches();
    if ("errorCode" in decided) return refuse(leader, decided.errorCode, acks);
    let last: Appended | undefined;
    for (const batch of decided) {
      const result = leader.append(batch, acks, origin);
      if (result.kind === "refused") return refuse(leader, result.errorCode, acks);
      last = result;
    }
    if (last === undefined) return undefined;

    // The wait for the ISR starts before the flush, because this broker may no longer lead once the flush is over.
    const committed = acks === ACKS_ALL ? leader.awaitCommit(last.lastOffset, timeoutMs) : ErrorCode.NONE;
    const flushed = leader.log.files.flusher.flushIfDue();
    if (flushed) await flushed;
    const errorCode = await committed;
    return errorCode === ErrorCode.NONE ? last : refuse(leader, errorCode, acks);
  }
}

function refuse({ partition }: Leader, errorCode: number, acks: number): Refused {
  partition.reportRefusal(errorCode, acks);
  return refused(errorCode);
}
