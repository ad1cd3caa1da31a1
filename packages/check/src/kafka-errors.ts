import { KafkaError } from "@tidemark/client";

export type Warn = (text: string) => void;

/** The cluster's refusal as a value. */
export const orKafkaError = <T>(call: Promise<T>): Promise<T | KafkaError> =>
  call.catch((error: unknown) => (error instanceof KafkaError ? error : Promise.reject(error)));

export const isForbidden = (answer: unknown): answer is KafkaError =>
  answer instanceof KafkaError && answer.code.endsWith("_AUTHORIZATION_FAILED");
