import { CoordinatorType, FindCoordinator, Metadata } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields, Response } from "@tidemark/protocol";
import { BadInputError, formatAddress, parseAddress, Signal, type Address, type Environment } from "@tidemark/runtime";
import { ConnectionPool } from "./connection-pool.ts";
import { ConnectionError } from "./connection.ts";
import { check, closedError, isSecurityRefusal, isTransient, KafkaError } from "./errors.ts";
import type { ConnectionConfig } from "./options.ts";
import { KnownVersions } from "./versions.ts";

// A paused broker accepts connections and answers nothing. So a request that any broker can answer waits only this long
// at first, and then goes to the next broker.
const FIRST_PATIENCE_MS = 1000;

type Answered<T> = T & { readonly from: Address };

/** Accepts `PLAINTEXT://HOST:PORT` too, since people copy addresses from Kafka's `listeners`. */
const parseServer = (text: string): Address => parseAddress(text.replace(/^\s*[\w-]+:\/\//, ""));

/** The brokers that a client knows of, and the requests that any of them can answer, such as Metadata. */
export class Brokers {
  closed = false;
  /** Whether any broker has ever answered. */
  reached = false;
  /**
   * The address of each broker, by id. A broker that is missing from an answer stays here, since the answer may be
   * stale.
   */
  readonly addresses = new Map<number, Address>();
  readonly bootstrap: readonly Address[];
  readonly versions = new KnownVersions();
  private candidates: readonly Address[];
  private turn = 0;
  private patienceMs = FIRST_PATIENCE_MS;
  /** These connections are not shared with fetches or writes, so that a request here never queues behind a slow one. */
  private readonly connections: ConnectionPool;
  private readonly closing: Signal;

  constructor(
    private readonly env: Environment,
    bootstrapServers: string,
    private readonly config: ConnectionConfig,
  ) {
    if (typeof bootstrapServers !== "string") {
      throw new BadInputError('bootstrapServers must be text, such as "127.0.0.1:9092,127.0.0.1:9093".');
    }
    this.candidates = this.bootstrap = bootstrapServers.split(",").map(parseServer);
    this.connections = new ConnectionPool(env, config, this.versions);
    this.closing = new Signal(env.clock);
  }

  /** The broker that is asked, until it fails or `moveOn` is called. */
  get current(): Address {
    return this.candidates[this.turn % this.candidates.length]!;
  }

  moveOn(): void {
    this.turn++;
  }

  /**
   * Tries each broker once, and throws the last failure if none answers. In the result, `from` is the broker that
   * answered.
   */
  async ask<Req extends Fields, Res extends Fields>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
  ): Promise<Answered<Decoded<Res>>> {
    for (let left = this.candidates.length; ; left--) {
      const { turn, current } = this;
      const timeoutMs = Math.min(this.patienceMs, this.config["request.timeout.ms"]);
      const started = this.env.clock.monotonic();
      const took = (): number => this.env.clock.monotonic() - started;
      try {
        const response = await (await this.connections.get(current, timeoutMs)).request(api, request, timeoutMs);
        this.patienceMs = Math.max(FIRST_PATIENCE_MS, Math.ceil(3 * took()));
        this.reached = true;
        return { ...response, from: current };
      } catch (error) {
        // If another broker has already accepted the login, the fault lies with this broker, so the next one is tried.
        const isRefusal = this.reached && error instanceof KafkaError && isSecurityRefusal(error);
        if (!isRefusal && !(error instanceof ConnectionError)) throw error;
        if (this.turn === turn) this.moveOn();
        if (took() > timeoutMs / 2) this.patienceMs = 2 * timeoutMs;
        const hungUp =
          !this.reached && !this.closed && error instanceof ConnectionError && error.reason !== "timed-out";
        if (hungUp && this.env.network.explainHangUp) await this.env.network.explainHangUp(current);
        if (left <= 1) throw error;
      }
    }
  }

  /** Reads the metadata of the named topics, or else of every topic. */
  async metadata(
    topics?: readonly string[],
    allowAutoTopicCreation = false,
  ): Promise<Answered<Response<typeof Metadata>>> {
    const names = topics?.map((name) => ({ name })) ?? null;
    const response = await this.ask(Metadata, { topics: names, allowAutoTopicCreation });
    for (const { id, host, port } of response.brokers) this.addresses.set(id, { host, port });
    const all = [...this.bootstrap, ...this.addresses.values()];
    const byName = new Map(all.map((address) => [formatAddress(address), address]));
    this.turn = Math.max(0, [...byName.keys()].indexOf(formatAddress(this.current)));
    this.candidates = [...byName.values()];
    return response;
  }

  async findCoordinator(key: string, type: keyof typeof CoordinatorType = "group"): Promise<Address> {
    const response = await this.ask(FindCoordinator, { key, keyType: CoordinatorType[type] });
    check(response, `find the coordinator of ${type} ${key}`);
    return { host: response.host, port: response.port };
  }

  /** Repeats `attempt` after each transient failure, asking another broker each time. */
  async retry<T>(timeoutMs: number, attempt: () => Promise<T>): Promise<T> {
    const deadline = this.env.clock.monotonic() + timeoutMs;
    while (!this.closed) {
      try {
        return await attempt();
      } catch (error) {
        if (!isTransient(error)) throw error;
        if (this.env.clock.monotonic() >= deadline) {
          throw new KafkaError("REQUEST_TIMED_OUT", `Gave up after ${timeoutMs} ms. ${error.message}`, {
            cause: error,
          });
        }
        this.moveOn();
        await this.backOff();
      }
    }
    throw closedError();
  }

  /** Waits `retry.backoff.ms`, or until the client closes. */
  backOff(): Promise<unknown> {
    return this.closing.until(() => this.closed, Math.max(1, this.config["retry.backoff.ms"]));
  }

  close(): void {
    this.closed = true;
    this.connections.close();
    this.closing.notify();
  }
}
