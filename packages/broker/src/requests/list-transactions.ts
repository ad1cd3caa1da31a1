import { ErrorCode, ListTransactions, TRANSACTION_STATES } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

// Kafka has names for two more, which are never stored.
const KNOWN_STATES = new Set<string>([...TRANSACTION_STATES, "Dead", "PrepareEpochFence"]);

export const listTransactions = handler(ListTransactions, ({ env, transactions }, request) => {
  const homes = transactions.all();
  if (!homes.every(({ isReady }) => isReady)) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
  const [states, producerIds] = [new Set(request.states), new Set(request.producerIds)];
  const listed = homes
    .flatMap((home) => [...home.transactions])
    .map(([transactionalId, known]) => ({ transactionalId, ...known }))
    .filter(({ state }) => states.size === 0 || states.has(state))
    .filter(({ producerId }) => producerIds.size === 0 || producerIds.has(producerId))
    .filter(({ startTime }) => request.longerThanMs < 0 || env.clock.now() - startTime > request.longerThanMs);
  const unknownStates = [...states].filter((state) => !KNOWN_STATES.has(state));
  return { errorCode: ErrorCode.NONE, unknownStates, transactions: listed };
});
