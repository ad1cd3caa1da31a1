import { ConfigError } from "@tidemark/metadata";
import { BadInputError, ExplainedError } from "@tidemark/runtime";

export type Path = readonly PropertyKey[];

/** A mistake in a drill, and the way to it from the top of the file. */
export class DrillMistake extends BadInputError {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

/** Runs a check that knows nothing of drills, and puts what it refuses at `path`. */
export function checkAt<T>(path: Path, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (error instanceof ConfigError || error instanceof ExplainedError) throw new DrillMistake(path, error.message);
    throw error;
  }
}
