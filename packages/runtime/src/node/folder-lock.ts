import { join } from "node:path";
import { Level } from "level";
import { ExplainedError, messageOf } from "../errors.ts";

/**
 * Holds `dir` until the returned function is called. LevelDB takes a lock from the operating system, which a paused
 * process keeps and a killed one gives up at once; a lock file with a time-out would get both cases wrong.
 */
export async function lockFolder(dir: string): Promise<() => Promise<void>> {
  const db = new Level(join(dir, ".lock"));
  try {
    await db.open();
  } catch (error) {
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    throw new ExplainedError(
      cause?.code === "LEVEL_LOCKED"
        ? `${dir} is locked by a running tidemark. Stop that one, or choose another --dir.`
        : `Cannot write to ${dir} (${messageOf(cause ?? error)}). Choose another --dir.`,
    );
  }
  return () => db.close();
}
