import { NO_LEADER, type BrokerRegistration, type ControlRequest, type ElectionCause } from "@tidemark/metadata";
import { without } from "../broker-ids.ts";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

/** Each start of a process gets a higher broker epoch, and begins fenced. */
export function registerBroker(decision: Decision, request: ControlRequest<"register-broker">): BrokerRegistration {
  const { brokerId: id, incarnationId, host, port, rack } = request;
  const previous = decision.image.brokers.get(id);
  const cleanShutdown = previous === undefined || previous.epoch === request.previousBrokerEpoch;
  if (previous?.fenced === false) fenceBroker(decision, id, null);

  const epoch = decision.version;
  decision.report({ kind: "broker-registered", broker: id, brokerEpoch: epoch, cleanShutdown });
  const place = rack === undefined ? { host, port } : { host, port, rack };
  decision.put({ type: "broker", id, epoch, incarnationId, ...place, fenced: true, shuttingDown: false });
  if (!cleanShutdown) {
    // A cold start has left it in its ISRs, although it may have lost records.
    leaveEveryIsr(decision, id, "unclean-restart");
    forfeitEligibility(decision, id);
  }
  return decision.image.brokers.get(id)!;
}

export function unfenceBroker(decision: Decision, id: number): void {
  decision.report({ kind: "broker-unfenced", broker: id });
  decision.put({ ...decision.image.brokers.get(id)!, fenced: false });
  for (const state of decision.image.partitions()) {
    if (state.leader === NO_LEADER) changePartition(decision, state, { cause: "broker-unfenced" });
  }
}

/** `silentMs` is null for a broker that left of its own accord. */
export function fenceBroker(decision: Decision, id: number, silentMs: number | null): void {
  decision.report({ kind: "broker-fenced", broker: id, silentMs });
  decision.put({ ...decision.image.brokers.get(id)!, fenced: true });
  leaveEveryIsr(decision, id, "broker-fenced");
}

/** Moves leadership away while the broker still runs, so that no client waits for a session to expire. */
export function beginControlledShutdown(decision: Decision, id: number): void {
  decision.report({ kind: "broker-shutting-down", broker: id });
  decision.put({ ...decision.image.brokers.get(id)!, shuttingDown: true });
  leaveEveryIsr(decision, id, "controlled-shutdown");
}

function leaveEveryIsr(decision: Decision, id: number, cause: ElectionCause): void {
  for (const state of decision.image.partitions()) {
    if (state.isr.includes(id)) changePartition(decision, state, { cause, set: { isr: without(state.isr, [id]) } });
  }
}

/** A broker that did not flush on its way out may have lost records. The classic rules trust it all the same. */
function forfeitEligibility(decision: Decision, id: number): void {
  for (const state of decision.image.partitions()) {
    if (!state.elr.includes(id)) continue;
    const { topic, partition } = state;
    decision.report({ kind: "elr-forfeited", topic, partition, broker: id, elr: without(state.elr, [id]) });
    changePartition(decision, state, { cause: "unclean-restart", forfeit: id });
  }
}
