// Starting a whole cluster at once. Taken one by one, each broker's return would look like its failure: leadership would
// pass to whoever has not returned yet, and an unclean election would go to whoever is quickest.
import { NO_LEADER } from "@tidemark/metadata";
import { without } from "../broker-ids.ts";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

/** None of `brokers` runs. They keep their places in each ISR, with the leader first so that it can be found again. */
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

/** Each partition goes back to its last leader, which alone may hold what was written with acks=1. */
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
