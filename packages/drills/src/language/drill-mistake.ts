import { BadInputError } from "@tidemark/runtime";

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
