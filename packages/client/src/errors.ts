import { ErrorCode, errorName, isRetriable, topicNameProblem } from "@tidemark/protocol";
import { BadInputError, ExplainedError } from "@tidemark/runtime";
import { ConnectionError } from "./connection.ts";

/** A call failed. `code` is Kafka's name for the reason, such as `TOPIC_ALREADY_EXISTS`, where Kafka has one. */
export class KafkaError extends ExplainedError {
  override readonly name: string = "KafkaError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Throws a `KafkaError` unless the broker's answer is a success. `what` finishes the sentence "Cannot ...". */
export function check(answer: { errorCode: number; errorMessage?: string | null }, what: string): void {
  if (answer.errorCode === ErrorCode.NONE) return;
  const code = errorName(answer.errorCode);
  throw new KafkaError(code, `Cannot ${what} (${code}). ${answer.errorMessage ?? ""}`.trim());
}

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof KafkaError && codes.includes(error.code);

/** Whether trying again may help. */
export function isTransient(error: unknown): error is Error {
  if (error instanceof ConnectionError) return true;
  return error instanceof KafkaError && isRetriable(ErrorCode[error.code as keyof typeof ErrorCode]);
}

export const closedError = (): KafkaError => new KafkaError("CLOSED", "The client is closed. Create a new one.");

export function checkTopicName(topic: string): void {
  const problem = typeof topic === "string" ? topicNameProblem(topic) : "A topic's name must be a string.";
  if (problem !== undefined) throw new BadInputError(problem);
}

export function checkWhole(what: string, value: number, max = 2 ** 31 - 1): void {
  if (Number.isInteger(value) && value >= 0 && value <= max) return;
  throw new BadInputError(`${what} cannot be ${String(value)}. It must be a whole number from 0 to ${max}.`);
}
