import type { FileRegion } from "../environment.ts";
import { sendfile } from "./linux-calls.ts";

export interface LendingFile {
  /** The regions that have yet to be sent. The file has them read before it changes or closes. */
  readonly lent: Set<FileRegion>;
  descriptor(): number;
  read(position: number, length: number): Buffer;
}

/** Forgotten at the end of the turn, since a fetch may read again and drop it, unless a socket keeps it. */
export class NodeFileRegion implements FileRegion {
  private bytes: Buffer | undefined;
  private isKept = false;

  constructor(
    private readonly file: LendingFile,
    private readonly position: number,
    readonly length: number,
  ) {
    file.lent.add(this);
    setImmediate(() => this.isKept || this.release());
  }

  read(): Buffer {
    this.release();
    return (this.bytes ??= this.file.read(this.position, this.length));
  }

  /** For a socket that may send it in a later turn. */
  keep(): void {
    this.isKept = true;
  }

  release(): void {
    this.file.lent.delete(this);
  }

  /** Sends as much as the socket takes now, from byte `from` of the region on, and returns how much that was. */
  sendTo(socket: number, from: number): number {
    return this.bytes ? 0 : sendfile(socket, this.file.descriptor(), this.position + from, this.length - from);
  }

  /** Up to `length` bytes from byte `from` on, or all the rest if that is in memory. */
  piece(from: number, length: number): Buffer {
    return this.bytes?.subarray(from) ?? this.file.read(this.position + from, Math.min(length, this.length - from));
  }
}
