import { ConfigError } from "@tidemark/metadata";
import { BadInputError, ExplainedError } from "@tidemark/runtime";

export type Path = readonly PropertyKey[];

/** A mistake in a drill. `path` holds the keys that lead to it from the top of the file, and gives its line. */
export class DrillMistake extends BadInputError {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

/** Runs a check from another package, and turns the error that it throws into a `DrillMistake` at `path`. */
export function checkAt<T>(path: Path, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (error instanceof ConfigError || error instanceof ExplainedError) throw new DrillMistake(path, error.message);
    throw error;
  }
}
