import http from "node:http";
import { buffer } from "node:stream/consumers";
import { ControllerUnreachableError, ErrorCode } from "@tidemark/protocol";
import type { ControlCall, ControllerLink, ControlRequest, ControlResponse } from "@tidemark/protocol";
import { BadInputError, messageOf } from "@tidemark/runtime";
import { Packr } from "msgpackr";

const MSGPACK = "application/msgpack";
const packr = new Packr({ useRecords: false });

/** Reaches the active one of several controllers, trying the next whenever one fails or says that it is not. */
export class HttpControllerLink implements ControllerLink {
  private readonly agent = new http.Agent({ keepAlive: true, noDelay: true });
  private current = 0;

  constructor(
    private readonly urls: readonly string[],
    private readonly token?: string,
  ) {}

  async call<K extends ControlCall>(
    name: K,
    request: ControlRequest<K>,
    timeoutMs: number,
  ): Promise<ControlResponse<K>> {
    const tried = this.current;
    const url = this.urls[tried]!;
    try {
      const response = (await this.post(url, name, request, timeoutMs)) as ControlResponse<K>;
      if (response.errorCode === ErrorCode.NOT_CONTROLLER) throw new Error("it is not the active controller");
      return response;
    } catch (error) {
      if (error instanceof BadInputError) throw error;
      if (this.current === tried) this.current = (tried + 1) % this.urls.length;
      throw new ControllerUnreachableError(`${url}: ${messageOf(error)}`);
    }
  }

  close(): void {
    this.agent.destroy();
  }

  private async post(url: string, name: string, body: unknown, timeoutMs: number): Promise<unknown> {
    const authorization = this.token === undefined ? {} : { authorization: `Bearer ${this.token}` };
    const headers = { "content-type": MSGPACK, accept: MSGPACK, ...authorization };
    const request = http.request(`${url}/v1/${name}`, { method: "POST", agent: this.agent, headers });
    const timer = setTimeout(() => request.destroy(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs);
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
    }
  }
}
