import type { MetadataRecord } from "@tidemark/metadata";
import { ExplainedError } from "@tidemark/runtime";
import type { MetadataStore, StoreChange } from "../../metadata-store.ts";
import { operation, when, type KeyValue, type Etcd } from "./etcd.ts";
import { DeposedError, QUICK_CALL_MS, WRITE_MS, type Term } from "./term.ts";

// A chunk is a third of etcd's default --max-request-bytes.
const CHUNK_BYTES = 512 << 10;
const MAX_CHANGES_KEPT = 256;
const LOAD_MS = 10_000;

/** The value of the key `head`, which says which changes count. Writing it is what commits a change. */
interface Head {
  readonly clusterId?: string;
  /** The log holds the versions from `first` to `version`. The first of them holds the whole state. */
  readonly first: number;
  readonly version: number;
  /**
   * This differs for each transaction, so that a transaction which is retried, or arrives late, takes effect only once.
   */
  readonly writtenBy: string;
}

interface LoggedChange {
  readonly put: [string, MetadataRecord][];
  readonly remove: readonly string[];
}

const EMPTY: Head = { first: 1, version: 0, writtenBy: "" };
const headKey = (prefix: string): string => `/${prefix}/head`;
const digits = (number: number, width: number): string => String(number).padStart(width, "0");

function parse<T>(bytes: Buffer, prefix: string): T {
  try {
    return JSON.parse(bytes.toString()) as T;
  } catch {
    throw new ExplainedError(`The metadata under /${prefix}/ in etcd is damaged. Restore etcd from a snapshot.`);
  }
}

export interface StoredCluster {
  readonly clusterId: string;
  readonly version: number;
}

/** Tells which cluster's metadata lies under a prefix. Null if there is none. */
export async function storedCluster(etcd: Etcd, prefix: string): Promise<StoredCluster | null> {
  const [head] = await etcd.range(headKey(prefix), undefined, QUICK_CALL_MS);
  const { clusterId, version } = head ? parse<Head>(head.value, prefix) : EMPTY;
  return clusterId === undefined ? null : { clusterId, version };
}

/**
 * Keeps the metadata in etcd, for the length of one term. It cannot use a key for each record: fencing a broker can
 * change thousands at once, and an etcd transaction takes at most 128 operations and 1.5 MiB. So each change is JSON,
 * cut into chunks:
 *
 *   /PREFIX/log/VERSION/CHUNK   one transaction for each chunk
 *   /PREFIX/head                moved to the new version together with the last chunk
 */
export class EtcdStore implements MetadataStore {
  private readonly records = new Map<string, MetadataRecord>();
  private head = EMPTY;
  private transactions = 0;
  private snapshotBytes = 0;
  private loggedBytes = 0;

  constructor(
    private readonly etcd: Etcd,
    private readonly prefix: string,
    private readonly term: Term,
  ) {}

  async load(): Promise<{ version: number; records: MetadataRecord[] }> {
    const entries = await this.term.persist(() =>
      this.etcd.range(headKey(this.prefix), this.logKey(Infinity), LOAD_MS),
    );
    const head = entries.find(({ key }) => key === headKey(this.prefix));
    this.head = head ? parse<Head>(head.value, this.prefix) : EMPTY;
    this.replay(entries);
    // A controller that was deposed in the middle of a change leaves chunks that would mix with ours.
    const next = this.logKey(this.head.version + 1);
    if (entries.some(({ key }) => key >= next)) {
      await this.transact(this.head, [operation.deleteRange(next, this.logKey(Infinity))]);
    }
    return { version: this.head.version, records: [...this.records.values()] };
  }

  async write({ version, put, remove }: StoreChange): Promise<void> {
    const change: LoggedChange = { put: [...put], remove };
    this.apply(change);
    // Now and then the whole state replaces the log of changes, so that etcd's size and the time of a failover stay
    // bounded.
    const isSnapshot =
      this.head.version === 0 ||
      version - this.head.first >= MAX_CHANGES_KEPT ||
      this.loggedBytes > 2 * this.snapshotBytes + CHUNK_BYTES;
    const bytes = Buffer.from(JSON.stringify(isSnapshot ? { put: [...this.records], remove: [] } : change));
    const chunks = Array.from({ length: Math.ceil(bytes.length / CHUNK_BYTES) }, (_, index) =>
      operation.put(
        this.logKey(version) + digits(index, 6),
        bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
      ),
    );
    for (const chunk of chunks.slice(0, -1)) await this.transact(this.head, [chunk]);

    const cluster = this.records.get("cluster");
    const clusterId = cluster?.type === "cluster" ? cluster.clusterId : undefined;
    const dropOlder = isSnapshot ? [operation.deleteRange(this.logKey(0), this.logKey(version))] : [];
    await this.transact({ clusterId, first: isSnapshot ? version : this.head.first, version }, [
      chunks.at(-1)!,
      ...dropOlder,
    ]);
    this.count(bytes, isSnapshot);
  }

  /** The transaction takes effect only while this term lasts, and only on top of this store's previous transaction. */
  private async transact(next: Omit<Head, "writtenBy">, operations: object[]): Promise<void> {
    const { etcd, term } = this;
    const key = headKey(this.prefix);
    const head = { ...next, writtenBy: `${term.lease}/${++this.transactions}` };
    const follows = this.head === EMPTY ? when.absent(key) : when.holds(key, JSON.stringify(this.head));
    const success = [...operations, operation.put(key, JSON.stringify(head))];
    if (!(await term.persist(() => etcd.transact([term.condition, follows], success, WRITE_MS)))) {
      // An earlier attempt whose answer was lost fails the condition too.
      const [stored] = await term.persist(() => etcd.range(key, undefined, WRITE_MS));
      if (stored?.value.toString() !== JSON.stringify(head)) {
        term.end("etcd refused its write");
        throw new DeposedError("This controller is no longer the active one: etcd refused its write.");
      }
    }
    this.head = head;
  }

  private replay(entries: KeyValue[]): void {
    this.records.clear();
    for (let version = this.head.first; version <= this.head.version; version++) {
      const start = this.logKey(version);
      const bytes = Buffer.concat(entries.filter(({ key }) => key.startsWith(start)).map(({ value }) => value));
      this.apply(parse<LoggedChange>(bytes, this.prefix));
      this.count(bytes, version === this.head.first);
    }
  }

  private apply({ put, remove }: LoggedChange): void {
    for (const [key, record] of put) this.records.set(key, record);
    for (const key of remove) this.records.delete(key);
  }

  private count({ length }: Buffer, isSnapshot: boolean): void {
    if (isSnapshot) this.snapshotBytes = length;
    this.loggedBytes = isSnapshot ? length : this.loggedBytes + length;
  }

  /** Keys sort by version. */
  private logKey(version: number): string {
    return `/${this.prefix}/log/${digits(Math.min(version, Number.MAX_SAFE_INTEGER), 16)}/`;
  }
}
