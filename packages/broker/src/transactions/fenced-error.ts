import { ErrorCode } from "@tidemark/protocol";

/** Older versions of each request call a fenced producer by the error that a leader gives. */
export function fencedAs(errorCode: number, knowsFenced: boolean): number {
  return errorCode === ErrorCode.PRODUCER_FENCED && !knowsFenced ? ErrorCode.INVALID_PRODUCER_EPOCH : errorCode;
}
