import { accessSync, constants, statSync } from "node:fs";
import { dirname } from "node:path";
import { BadInputError } from "@tidemark/runtime";

/** Before the work, so that its result is not lost to a typing mistake. */
export function checkWritable(path: string): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error("it is a folder");
    accessSync(existing ? path : dirname(path), constants.W_OK);
  } catch {
    throw new BadInputError(`Cannot write ${path}. Give --out a file in a folder that exists and is yours.`);
  }
}
