// Kafka does not announce what it cleans away, but it keeps each such segment for a minute under another name.
import { linkSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DISCARDS_FOLDER, type ReplicaSource } from "@tidemark/cluster";
import { offsetFileName, offsetsOfFiles } from "@tidemark/protocol";

const DELETED = ".log.deleted";

/** Between two of the cleaner's renames, the segment that begins the log is only a swap file. */
const logStartOf = (files: string[]): number =>
  Math.min(...offsetsOfFiles(files, ".log"), ...offsetsOfFiles(files, ".log.swap"));

/** Links the deleted segments of watched topics into the folder where the ledger looks for a broker's discards. */
export class KafkaDiscards {
  /** The segments already linked. An inode can be reused once the ledger has taken its file, so the key has a time. */
  private readonly seen = new Set<string>();

  collect(source: ReplicaSource): void {
    const { disk, dir } = source;
    const watched = join(dirname(dir), DISCARDS_FOLDER, basename(dir));
    for (const topic of disk.list(watched)) {
      for (const name of disk.list(dir).filter((folder) => folder.replace(/-\d+$/, "") === topic)) {
        const partition = Number(name.slice(topic.length + 1));
        const files = disk.list(join(dir, name));
        for (const from of offsetsOfFiles(files, DELETED)) {
          const path = join(dir, name, offsetFileName(from, DELETED));
          const file = statSync(path, { throwIfNoEntry: false });
          if (!file || this.seen.has(`${path} ${file.ino} ${file.mtimeMs}`)) continue;
          this.seen.add(`${path} ${file.ino} ${file.mtimeMs}`);
          const to = logStartOf(files);
          const entry = join(watched, topic, offsetFileName(this.seen.size, ""));
          mkdirSync(entry);
          linkSync(path, join(entry, offsetFileName(from, ".log")));
          const note = { how: from < to ? "retention" : "compaction", from, to, partition, time: Date.now() };
          writeFileSync(join(entry, "note.json"), JSON.stringify(note));
        }
      }
    }
  }
}
