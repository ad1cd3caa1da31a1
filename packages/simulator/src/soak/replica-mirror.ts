import { join } from "node:path";
import { BatchField, offsetFileName, offsetsOfFiles, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import type { SimDisk } from "../sim-disk.ts";

/** Tells a batch from any other that could lie at its offset. */
export interface BatchMark {
  readonly endOffset: number;
  readonly leaderEpoch: number;
  readonly crc: number;
}

/** The batches in one replica's files. It reads the disk, so it is right even about a broker that is dead or wrong. */
export class ReplicaMirror {
  batches: BatchMark[] = [];
  /** How many of `batches` have been found equal to the committed ones. */
  verified = 0;
  private next = { segment: 0, offset: 0, position: 0 };
  private seen = { changes: -1, removals: -1 };

  constructor(
    private readonly machine: SimDisk,
    private readonly disk: Disk,
    private readonly dir: string,
  ) {}

  refresh(): void {
    const { changes, removals } = this.machine;
    if (changes === this.seen.changes) return;
    if (removals !== this.seen.removals) {
      this.batches = [];
      this.verified = 0;
      this.next = { segment: 0, offset: 0, position: 0 };
    }
    this.seen = { changes, removals };
    for (const segment of offsetsOfFiles(this.disk.list(this.dir), SEGMENT_SUFFIX)) {
      if (segment === this.next.offset) this.next = { segment, offset: segment, position: 0 };
      if (segment !== this.next.segment) continue;
      const file = this.disk.open(join(this.dir, offsetFileName(segment, SEGMENT_SUFFIX)));
      for (const { header, bytes, position } of new SegmentScanner(file, this.next)) {
        const endOffset = header.lastOffset + 1;
        this.batches.push({ endOffset, leaderEpoch: header.leaderEpoch, crc: bytes.readUInt32BE(BatchField.crc) });
        this.next = { segment, offset: endOffset, position: position + header.size };
      }
    }
  }
}
