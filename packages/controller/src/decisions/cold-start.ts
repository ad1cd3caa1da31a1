// A cold start starts a whole cluster at once. If the brokers registered one by one, each return would look like a
// failure: leadership would pass to a broker that has not returned yet, and an unclean election would go to the
// quickest broker.
import { NO_LEADER } from "@tidemark/metadata";
import { without } from "../broker-ids.ts";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

/**
 * Fences `brokers`, none of which is running. They stay in their ISRs, and each leader is put first in its ISR so that
 * `unfenceTogether` can find it.
 */
export function fenceTogether(decision: Decision, brokers: readonly number[]): void {
  for (const broker of decision.image.brokers.values()) {
    if (brokers.includes(broker.id)) decision.put({ ...broker, fenced: true });
  }
  for (const state of decision.image.partitions()) {
    if (!brokers.includes(state.leader)) continue;
    const isr = [state.leader, ...without(state.isr, [state.leader])];
    changePartition(decision, state, { cause: "broker-fenced", election: "clean", set: { isr } });
  }
}

/** Gives each partition back to its last leader, which may be the only replica that holds the last acks=1 writes. */
export function unfenceTogether(decision: Decision, brokers: readonly number[]): void {
  for (const id of brokers) {
    decision.report({ kind: "broker-unfenced", broker: id });
    decision.put({ ...decision.image.brokers.get(id)!, fenced: false });
  }
  for (const state of decision.image.partitions()) {
    if (state.leader !== NO_LEADER) continue;
    changePartition(decision, state, { cause: "broker-unfenced", set: { leader: state.isr[0] ?? NO_LEADER } });
  }
}
