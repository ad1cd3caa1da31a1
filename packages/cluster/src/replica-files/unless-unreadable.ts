import { MalformedError } from "@tidemark/protocol";
import { DiskError } from "@tidemark/runtime";

/**
 * Calls `read`, and returns undefined if a file cannot be read. A running broker changes its files at any moment, and a
 * user may damage them on purpose. Neither must crash the code that watches the cluster.
 */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DiskError || error instanceof MalformedError) return undefined;
    throw error;
  }
}
