/**
 * Everything that a broker, a controller or a client may ask of the world. Node supplies one implementation and the
 * simulator another, so the same replication code runs as real processes and in virtual time.
 */
export interface Environment {
  readonly clock: Clock;
  readonly network: Network;
  readonly disk: Disk;
  /** Returns a number that is uniform in [0, 1). */
  readonly random: () => number;
  /** Ends the process, because it cannot safely go on. */
  readonly halt: (error: unknown) => void;
}

export interface Timer {
  cancel(): void;
}

export interface Clock {
  /** Milliseconds since 1970, for timestamps. */
  now(): number;
  /** Milliseconds that never run backwards, for durations. */
  monotonic(): number;
  setTimer(delayMs: number, callback: () => void): Timer;
  /**
   * Only virtual time has this. It calls back at exactly this `monotonic` time, after every other timer that is due
   * then.
   */
  setTimerAt?(time: number, callback: () => void): Timer;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface SocketEvents {
  frame(frame: Buffer): void;
  /** The socket is no longer congested. */
  drain?(): void;
  /** Called once, whichever side closed, and never from inside `close()`. */
  close(reason?: string): void;
}

/**
 * Bytes that are still in a file. Send or read a region in the turn of the event loop in which you got it. It then
 * keeps its bytes, even if the file is truncated before a slow socket has taken them all.
 */
export interface FileRegion {
  readonly length: number;
  read(): Buffer;
}

export type FramePart = Buffer | FileRegion;

export const inMemory = (part: FramePart): Buffer => (Buffer.isBuffer(part) ? part : part.read());

/** A connection that carries whole frames. On TCP each has Kafka's four-byte length prefix. */
export interface Socket {
  /** The address of the other end, where the network has such a thing. */
  readonly peerHost?: string;
  /** In the simulator, a number that the two ends of a connection share. */
  readonly connectionId?: number;
  /** Starts to deliver frames. Those that arrived earlier have waited for this call. */
  on(events: SocketEvents): void;
  /** Sends the parts as one frame. They must not change afterwards. */
  send(parts: readonly FramePart[]): void;
  /** True while the peer reads more slowly than we write. */
  congested(): boolean;
  /** Stops delivering frames, which pushes back on the peer. */
  pause(): void;
  resume(): void;
  /** Frames already sent still go out, unless the peer has stopped reading. */
  close(): void;
}

export interface ListenLimits {
  readonly maxFrameBytes: number;
  /** The memory for half-received frames, over all connections. Past it, the connection that holds most is closed. */
  readonly maxPartialBytes: number;
  readonly maxConnections: number;
}

export interface Listener {
  /** Holds the real port when port 0 was asked for. */
  readonly address: Address;
  close(): void;
}

export interface ConnectOptions {
  readonly timeoutMs: number;
  /** Set when one broker dials another, so that link faults know which link this is. */
  readonly peer?: number;
}

export interface Network {
  connect(address: Address, options: ConnectOptions): Promise<Socket>;
  /** A client calls this when a server hangs up on its first request. It rejects with the reason, if it finds one. */
  explainHangUp?(address: Address): Promise<void>;
  listen(address: Address, limits: ListenLimits, accept: (socket: Socket) => void): Promise<Listener>;
}

/** An append-only file. What is appended survives a killed process; only what is flushed survives a power cut. */
export interface DiskFile {
  size(): number;
  append(parts: readonly Buffer[]): void;
  /** Returns fewer bytes where the file ends early. */
  read(position: number, length: number): Buffer;
  /**
   * Gives a stretch of the file that a socket can send without copying it into this process. It returns undefined
   * where the system cannot do that, or if another process has written to the file.
   */
  region(position: number, length: number): FramePart | undefined;
  truncate(size: number): void;
  flush(): Promise<void>;
  close(): void;
}

/** Every operation that fails throws a `DiskError`. */
export interface Disk {
  /** A missing file reads as empty, and the first append creates it. */
  open(path: string): DiskFile;
  readFile(path: string): Buffer | undefined;
  /** Replaces a small file atomically. Only a `durable` write is sure to survive a power cut. */
  writeFile(path: string, data: Buffer, options?: { durable: boolean }): void;
  /** Returns the names in a folder, sorted. A missing folder has none. */
  list(folder: string): string[];
  makeFolder(path: string): void;
  /** A hard link: gives the file at `from` a second name, which must be free. Either name outlives the other. */
  link(from: string, to: string): void;
  /** Replaces `to` atomically. The rename survives a power cut, and so does every earlier removal in its folder. */
  rename(from: string, to: string): void;
  /** Removes a file or a whole folder, if it is there. */
  remove(path: string): void;
  /** Appends are synchronous, so a slow disk is a wait before them. Undefined means that there is no wait. */
  busy(): Promise<void> | undefined;
}
