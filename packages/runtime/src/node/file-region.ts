import type { FileRegion } from "../environment.ts";
import { sendfile } from "./sendfile.ts";

/** What a region needs of the file that it is a part of. */
export interface RegionSource {
  /** The regions that have yet to be sent. */
  readonly unsent: Set<FileRegion>;
  descriptor(): number;
  read(position: number, length: number): Buffer;
}

/**
 * A stretch of a file that a socket can send with `sendfile`. A fetch that waits for more records throws its first
 * regions away, so the file forgets a region at the end of the event loop's turn, unless a socket has called `keep`.
 */
export class NodeFileRegion implements FileRegion {
  private bytes: Buffer | undefined;
  private isKept = false;

  constructor(
    private readonly file: RegionSource,
    private readonly position: number,
    readonly length: number,
  ) {
    file.unsent.add(this);
    setImmediate(() => this.isKept || this.release());
  }

  read(): Buffer {
    this.release();
    return (this.bytes ??= this.file.read(this.position, this.length));
  }

  /** A socket calls this, because it may send the region in a later turn. */
  keep(): void {
    this.isKept = true;
  }

  release(): void {
    this.file.unsent.delete(this);
  }

  /** Sends as much as the socket takes now, from byte `from` of the region on, and returns how much that was. */
  sendTo(socket: number, from: number): number {
    return this.bytes ? 0 : sendfile(socket, this.file.descriptor(), this.position + from, this.length - from);
  }

  /** Reads up to `length` bytes from byte `from` on. If the region is in memory, it returns all the rest. */
  piece(from: number, length: number): Buffer {
    return this.bytes?.subarray(from) ?? this.file.read(this.position + from, Math.min(length, this.length - from));
  }
}
