import type { Api, CoordinatorType, Decoded, Encodable, Fields } from "@tidemark/protocol";
import type { Address, Environment } from "@tidemark/runtime";
import type { Brokers } from "./brokers.ts";
import { ConnectionPool } from "./connection-pool.ts";
import { hasCode, isTransient } from "./errors.ts";
import type { ConnectionConfig } from "./options.ts";

/**
 * Sends requests to the coordinator of a group or a transactional id. After a transient failure it looks the
 * coordinator up again.
 */
export class CoordinatorLink {
  private address: Address | undefined;
  private readonly pool: ConnectionPool;

  constructor(
    env: Environment,
    private readonly config: ConnectionConfig,
    private readonly brokers: Brokers,
    private readonly type: keyof typeof CoordinatorType,
    private readonly key: string,
  ) {
    this.pool = new ConnectionPool(env, config, brokers.versions);
  }

  /** Makes one attempt. `read` turns the response into a result, or throws. */
  async call<Req extends Fields, Res extends Fields, T>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
    read: (response: Decoded<Res>) => T,
    timeoutMs = this.config["request.timeout.ms"],
  ): Promise<T> {
    try {
      this.address ??= await this.brokers.findCoordinator(this.key, this.type);
      return read(await (await this.pool.get(this.address)).request(api, request, timeoutMs));
    } catch (error) {
      if (isTransient(error) && !hasCode(error, "CONCURRENT_TRANSACTIONS")) this.address = undefined;
      throw error;
    }
  }

  /** Fails the requests that wait, so that the next one does not queue behind them. */
  hangUp(): void {
    this.pool.hangUp();
  }

  close(): void {
    this.pool.close();
  }
}
