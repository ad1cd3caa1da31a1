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

/**
 * A failure that its caller expects and retries, such as a refused connection. It has no stack, which would show only
 * a socket's callback and cost more than the failed call.
 */
export class RoutineError extends Error {
  constructor(message: string) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
