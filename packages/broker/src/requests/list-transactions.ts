import { ErrorCode, ListTransactions, TRANSACTION_STATES } from "@tidemark/protocol";
import { compilePattern } from "../pattern.ts";
import { handler } from "../server/handler.ts";

// Kafka knows two more states, which are never stored. A filter may still name them.
const KNOWN_STATES = new Set<string>([...TRANSACTION_STATES, "Dead", "PrepareEpochFence"]);

export const listTransactions = handler(ListTransactions, ({ env, transactions }, request) => {
  const pattern = request.idPattern ? compilePattern(request.idPattern) : undefined;
  if (pattern?.kind === "invalid") return { errorCode: ErrorCode.INVALID_REGULAR_EXPRESSION };
  const homes = transactions.all();
  if (!homes.every(({ isReady }) => isReady)) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
  const [states, producerIds] = [new Set(request.states), new Set(request.producerIds)];
  const listed = homes
    .flatMap((home) => [...home.transactions])
    .map(([transactionalId, known]) => ({ transactionalId, ...known }))
    .filter(({ transactionalId }) => pattern?.matches(transactionalId) ?? true)
    .filter(({ state }) => states.size === 0 || states.has(state))
    .filter(({ producerId }) => producerIds.size === 0 || producerIds.has(producerId))
    .filter(({ startTime }) => request.longerThanMs < 0 || env.clock.now() - startTime > request.longerThanMs);
  const unknownStates = [...states].filter((state) => !KNOWN_STATES.has(state));
  return { errorCode: ErrorCode.NONE, unknownStates, transactions: listed };
});
