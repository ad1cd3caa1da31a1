import http from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ControllerUnreachableError } from "@tidemark/metadata";
import type { ControlCall, ControllerLink, ControlRequest, ControlResponse } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { BadInputError, messageOf, withTimeout } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { Packr } from "msgpackr";

const MSGPACK = "application/msgpack";
const { clock } = nodeEnvironment();
const packr = new Packr({ useRecords: false });

// When an answer is this late, look for another active controller, in case this one is paused or cut off.
const OVERDUE_MS = 500;
const PROBE_TIMEOUT_MS = 2000;
const PROBE_INTERVAL_MS = 100;

/**
 * Sends calls to whichever of several controllers is active. A call is never repeated, since a call that got no answer
 * may still have taken effect.
 */
export class HttpControllerLink implements ControllerLink {
  private readonly agent = new http.Agent({ keepAlive: true, noDelay: true });
  private url: string;
  /** Whether `url` was active when it was last heard from. */
  private trusted: boolean;
  private search: Promise<void> | undefined;
  /** The calls that wait for `url`. */
  private readonly pending = new Set<http.ClientRequest>();
  private newestVersion = 0;
  private closed = false;

  constructor(
    private readonly urls: readonly string[],
    private readonly token?: string,
  ) {
    this.url = urls[0]!;
    this.trusted = urls.length === 1;
  }

  async call<K extends ControlCall>(
    name: K,
    request: ControlRequest<K>,
    timeoutMs: number,
  ): Promise<ControlResponse<K>> {
    const deadline = performance.now() + timeoutMs;
    if (!this.trusted) await this.awaitActive(timeoutMs);
    const { url } = this;
    const heldMs = "maxWaitMs" in request ? (request.maxWaitMs as number) : 0;
    const overdue = setTimeout(() => this.doubt(url), heldMs + OVERDUE_MS);
    try {
      return await this.ask(url, name, request, Math.ceil(deadline - performance.now()), this.pending);
    } catch (error) {
      if (error instanceof BadInputError) throw error;
      this.doubt(url);
      throw new ControllerUnreachableError(`${url}: ${messageOf(error)}`);
    } finally {
      clearTimeout(overdue);
    }
  }

  close(): void {
    this.closed = true;
    this.agent.destroy();
  }

  private doubt(url: string): void {
    if (url !== this.url || this.urls.length === 1) return;
    this.trusted = false;
    // If the search fails, the next call makes another and reports why.
    this.findActive().catch(() => {});
  }

  private awaitActive(timeoutMs: number): Promise<void> {
    const none = (): Error =>
      new ControllerUnreachableError(`none of ${this.urls.join(", ")} answers as the active controller`);
    return withTimeout(clock, timeoutMs, this.findActive(), none);
  }

  private findActive(): Promise<void> {
    if (this.search) return this.search;
    const round = { over: false };
    return (this.search = Promise.race(this.urls.map((url) => this.probe(url, round))).finally(() => {
      round.over = true;
      this.search = undefined;
    }));
  }

  /**
   * Asks one controller until some controller is found to be active. Each is asked independently, so that a silent
   * controller does not delay finding its successor.
   */
  private async probe(url: string, round: { over: boolean }): Promise<void> {
    const request = { version: Number.MAX_SAFE_INTEGER, maxWaitMs: 0 };
    for (; !round.over && !this.closed; await sleep(PROBE_INTERVAL_MS)) {
      const known = this.newestVersion;
      const response = await this.ask(url, "fetch-metadata", request, PROBE_TIMEOUT_MS).catch((error: unknown) => {
        // One standby with the wrong token must not stop a broker that another controller has let in.
        if (error instanceof BadInputError && known === 0) throw error;
      });
      // A controller raises the metadata version as it takes over, so a controller that is behind has been deposed
      // without knowing it.
      if (round.over || !response || response.metadataVersion < known) continue;
      if (url !== this.url) for (const call of this.pending) call.destroy(new Error(`${url} has taken over`));
      this.url = url;
      this.trusted = round.over = true;
      return;
    }
  }

  private async ask<K extends ControlCall>(
    url: string,
    name: K,
    request: ControlRequest<K>,
    timeoutMs: number,
    pending?: Set<http.ClientRequest>,
  ): Promise<ControlResponse<K>> {
    const response = (await this.post(url, name, request, Math.max(1, timeoutMs), pending)) as ControlResponse<K>;
    if (response.errorCode === ErrorCode.NOT_CONTROLLER) throw new Error("it is not the active controller");
    this.newestVersion = Math.max(this.newestVersion, response.metadataVersion);
    return response;
  }

  private async post(
    url: string,
    name: string,
    body: unknown,
    timeoutMs: number,
    pending?: Set<http.ClientRequest>,
  ): Promise<unknown> {
    const authorization = this.token === undefined ? {} : { authorization: `Bearer ${this.token}` };
    const headers = { "content-type": MSGPACK, accept: MSGPACK, ...authorization };
    const request = http.request(`${url}/v1/${name}`, { method: "POST", agent: this.agent, headers });
    const timer = setTimeout(() => request.destroy(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs);
    pending?.add(request);
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject).end(packr.pack(body));
      });
      const bytes = await buffer(response);
      if (response.statusCode === 401) {
        throw new BadInputError(
          `${url} refuses this broker's token. Give both the same TIDEMARK_TOKEN or --token-file.`,
        );
      }
      if (response.statusCode !== 200) throw new Error(`it answered HTTP ${response.statusCode}`);
      return packr.unpack(bytes);
    } finally {
      clearTimeout(timer);
      pending?.delete(request);
    }
  }
}
