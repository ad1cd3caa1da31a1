import { ErrorCode } from "@tidemark/protocol";

/** Older versions of the coordinator's requests lack PRODUCER_FENCED, and get INVALID_PRODUCER_EPOCH in its place. */
export function fencedAs(errorCode: number, knowsFenced: boolean): number {
  return errorCode === ErrorCode.PRODUCER_FENCED && !knowsFenced ? ErrorCode.INVALID_PRODUCER_EPOCH : errorCode;
}
