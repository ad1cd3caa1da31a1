import { Level } from "level";
import { Packr } from "msgpackr";
import type { MetadataRecord } from "@tidemark/metadata";
import { ExplainedError, messageOf } from "@tidemark/runtime";
import type { MetadataStore, StoreChange } from "../metadata-store.ts";

const VERSION_KEY = "version";
const packr = new Packr({ useRecords: false });

/** The embedded store: one MessagePack value for each record, in LevelDB. */
export class LevelStore implements MetadataStore {
  private readonly db: Level<string, Buffer>;

  constructor(private readonly path: string) {
    this.db = new Level(path, { valueEncoding: "buffer" });
  }

  async load(): Promise<{ version: number; records: MetadataRecord[] }> {
    await this.db.open().catch((error: unknown) => this.fail("open", error));
    const entries = await this.db
      .iterator()
      .all()
      .catch((error: unknown) => this.fail("read", error));
    const values = new Map<string, unknown>(entries.map(([key, value]) => [key, packr.unpack(value)]));
    const version = (values.get(VERSION_KEY) as number | undefined) ?? 0;
    values.delete(VERSION_KEY);
    return { version, records: [...values.values()] as MetadataRecord[] };
  }

  async write({ version, put, remove }: StoreChange): Promise<void> {
    const batch = this.db.batch().put(VERSION_KEY, packr.pack(version));
    for (const [key, record] of put) batch.put(key, packr.pack(record));
    for (const key of remove) batch.del(key);
    await batch.write({ sync: true }).catch((error: unknown) => this.fail("write", error));
  }

  close(): Promise<void> {
    return this.db.close();
  }

  private fail(verb: string, error: unknown): never {
    const cause = messageOf((error as Error).cause ?? error);
    throw new ExplainedError(`Cannot ${verb} the metadata in ${this.path} (${cause}). Check the disk, or restore it.`);
  }
}
