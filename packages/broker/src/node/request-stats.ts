import { ErrorCode, Fetch, Produce, replicaOf, type Request, type ResponseInit } from "@tidemark/protocol";
import type { RequestObserver } from "../server/handler.ts";

const countIn = <Key>(counts: Map<Key, number>, key: Key): void => void counts.set(key, (counts.get(key) ?? 0) + 1);

/** Counts requests and the outcomes of writes, for the metrics. */
export class RequestStats {
  readonly requests = new Map<string, number>();
  /**
   * Counts by error code. Prometheus sees no increase in a series that first appears above zero, so the codes that have
   * alerts start at zero.
   */
  readonly produceOutcomes = new Map<number, number>([
    [ErrorCode.NONE, 0],
    [ErrorCode.NOT_ENOUGH_REPLICAS, 0],
    [ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND, 0],
  ]);
  onLatency: ((request: string, elapsedMs: number) => void) | undefined;

  readonly observe: RequestObserver = (api, request, response, elapsedMs) => {
    const fetcher =
      api.key === Fetch.key && (replicaOf(request as Request<typeof Fetch>).replicaId < 0 ? "Consumer" : "Follower");
    const name = fetcher ? `Fetch${fetcher}` : api.name;
    countIn(this.requests, name);
    this.onLatency?.(name, elapsedMs);
    if (api.key !== Produce.key || response === undefined) return;
    for (const { partitions } of (response as ResponseInit<typeof Produce>).topics) {
      for (const { errorCode = ErrorCode.NONE } of partitions) countIn(this.produceOutcomes, errorCode);
    }
  };
}
