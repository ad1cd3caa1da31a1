import { OBSERVER_CLIENT_ID } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import type { FetchResult } from "../replication/fetch-session.ts";
import type { Replica } from "../replication/replica.ts";
import type { BrokerWith } from "./broker-services.ts";

/** A consumer without an `auto.offset.reset` may repeat the same fetch again and again, which is logged only once. */
const lastReported = new WeakMap<Replica, string>();

/**
 * Logs an event for a consumer whose position is outside the log. Its `auto.offset.reset` decides what it does next.
 */
export function reportOutOfRange(
  broker: BrokerWith<"emit" | "replicas">,
  result: FetchResult,
  clientId: string | null,
): void {
  for (const { entry, answer } of result.answers) {
    if (answer.errorCode !== ErrorCode.OFFSET_OUT_OF_RANGE || clientId === OBSERVER_CLIENT_ID) continue;
    const [replica, offset] = [broker.replicas.get(entry.topic!, answer.index)!, entry.wanted.fetchOffset];
    const { startOffset: logStartOffset, endOffset: leo } = replica.log;
    const facts = { clientId: clientId?.slice(0, 200) ?? null, offset, logStartOffset, leo };
    if (lastReported.get(replica) === JSON.stringify(facts)) continue;
    lastReported.set(replica, JSON.stringify(facts));
    broker.emit({ kind: "offset-out-of-range", ...replica.id, ...facts });
  }
}
