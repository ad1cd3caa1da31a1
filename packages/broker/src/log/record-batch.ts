import type { BatchHeader } from "@tidemark/protocol";

/** A batch of records as it is stored and sent. `header` is the decoded front of `bytes`. */
export interface RecordBatch {
  readonly header: BatchHeader;
  readonly bytes: Buffer;
}
