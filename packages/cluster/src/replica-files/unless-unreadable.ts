import { MalformedError } from "@tidemark/protocol";
import { DiskError } from "@tidemark/runtime";

/** The files change under the reader, and may be damaged on purpose. Neither may stop whoever is watching. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DiskError || error instanceof MalformedError) return undefined;
    throw error;
  }
}
