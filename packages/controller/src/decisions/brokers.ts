import { NO_LEADER, type BrokerRegistration, type ControlRequest, type ElectionCause } from "@tidemark/metadata";
import { without } from "../broker-ids.ts";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";

/** Each time a broker's process starts, it gets a higher broker epoch, and begins fenced. */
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
    // After a cold start the broker is still in its ISRs. It may have lost unflushed records, so it must leave them.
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

/**
 * A fenced broker leaves every ISR, and so leads nothing. `silentMs` is null unless it is fenced because its session
 * ran out.
 */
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

/**
 * A broker that stopped without flushing may have lost records, so it stops being an eligible leader replica. The
 * classic rules have no such check: they trust the ISR's last member all the same.
 */
function forfeitEligibility(decision: Decision, id: number): void {
  for (const state of decision.image.partitions()) {
    if (!state.elr.includes(id)) continue;
    const { topic, partition } = state;
    decision.report({ kind: "elr-forfeited", topic, partition, broker: id, elr: without(state.elr, [id]) });
    changePartition(decision, state, { cause: "unclean-restart", forfeit: id });
  }
}
