/** A failure whose message names the cause and the way out. The command line prints it alone, with no stack. */
export class ExplainedError extends Error {
  override readonly name: string = "ExplainedError";
  readonly exitCode: number = 1;
}

/** Wrong usage or bad input. */
export class BadInputError extends ExplainedError {
  override readonly name: string = "BadInputError";
  override readonly exitCode: number = 2;
}

export class DiskError extends ExplainedError {
  override readonly name: string = "DiskError";

  constructor(
    readonly code: string,
    readonly path: string,
  ) {
    super(`Disk error ${code} on ${path}. Check the folder's free space and permissions.`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
