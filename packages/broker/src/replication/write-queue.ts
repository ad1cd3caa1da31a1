import { ACKS_ALL, ErrorCode } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import { refused, type Refused } from "../refused.ts";
import type { Appended, Leader } from "./leader.ts";
import type { AppendOrigin } from "./validate-batch.ts";

export interface WriteOptions {
  readonly acks: number;
  /** How long acks=all waits for the ISR. */
  readonly timeoutMs: number;
  readonly origin?: AppendOrigin;
}

/** Every write to a partition that this broker leads goes through here, be it a producer's or a coordinator's. */
export class WriteQueue {
  /** The last write that waits for the disk. Later ones wait behind it, even if the disk has recovered. */
  private lastInLine: Promise<unknown> | undefined;

  constructor(private readonly disk: Disk) {}

  get isWaitingForDisk(): boolean {
    return this.lastInLine !== undefined;
  }

  /**
   * Writes reach the log in the order of the calls. `batches` is called just before its result is appended, so it can
   * depend on every earlier write. Resolves with the place of the last batch, or undefined if there was none. A refusal
   * that comes after the append does not undo it.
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

    // The wait for the ISR starts before the flush, while this is still sure to be the leader.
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
