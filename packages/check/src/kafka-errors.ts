import { KafkaError } from "@tidemark/client";

export type Warn = (text: string) => void;

/** Resolves with a `KafkaError` where `call` would reject with one. */
export const orKafkaError = <T>(call: Promise<T>): Promise<T | KafkaError> =>
  call.catch((error: unknown) => (error instanceof KafkaError ? error : Promise.reject(error)));

export const isForbidden = (answer: unknown): answer is KafkaError =>
  answer instanceof KafkaError && answer.code.endsWith("_AUTHORIZATION_FAILED");
