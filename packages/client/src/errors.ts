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

interface ErrorFields {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

/** `what` finishes the sentence "Cannot ...". */
export function errorOf({ errorCode, errorMessage }: ErrorFields, what: string): KafkaError {
  const code = errorName(errorCode);
  const why = code.endsWith("_AUTHORIZATION_FAILED") ? "This user lacks the ACL for it." : (errorMessage ?? "");
  return new KafkaError(code, `Cannot ${what} (${code}). ${why}`.trim());
}

/** Throws a `KafkaError` unless the broker's answer is a success. */
export function check(answer: ErrorFields, what: string): void {
  if (answer.errorCode !== ErrorCode.NONE) throw errorOf(answer, what);
}

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof KafkaError && codes.includes(error.code);

/** Whether the error is a failed login or a missing ACL. */
export const isSecurityRefusal = ({ code }: KafkaError): boolean => /SASL|SECURITY|AUTH/.test(code);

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
