import type { Clock } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import type { Tokens } from "../load/tokens.ts";
import { describeStrays, type Destination, type Output } from "./destination.ts";

export interface ApiCall {
  readonly method: string;
  readonly url: string;
  readonly idempotencyKey: string | undefined;
  /** The call's URL, headers and body, as one text in which to look for tokens. */
  readonly text: string;
}

export interface ApiResponse {
  readonly status: number;
  readonly body: string;
}

/** Reads "201 BODY", where either part may be left out. Returns undefined unless the status is a success. */
export function parseApiResponse(text: string): ApiResponse | undefined {
  const [, status = "200", body] = /^(\d{3}(?!\S))?\s*(.*)$/s.exec(text)!;
  return status.startsWith("2") ? { status: Number(status), body: body || "{}" } : undefined;
}

/**
 * The outputs at an API that tidemark plays. Like a real API, it drops a call whose Idempotency-Key it has seen, and a
 * repeated PUT of one record to one URL.
 */
export class ApiCalls implements Destination {
  readonly outputs: Output[] = [];
  /** The tokens of calls that were dropped because an earlier call had their Idempotency-Key. */
  readonly dropped = new Set<string>();
  private readonly keys = new Set<string>();
  private readonly put = new Set<string>();
  /** How many calls were no outputs, because of their method or because they held no token. */
  private strays = 0;

  constructor(
    private readonly clock: Clock,
    private readonly tokens: Tokens,
    private readonly name: string,
  ) {}

  get version(): number {
    return this.outputs.length;
  }

  get silenceHint(): string | undefined {
    if (this.strays === 0) return undefined;
    return `${describeStrays(`it made ${counted(this.strays, "call")} to ${this.name}`)}, and be a POST, PUT or PATCH`;
  }

  carryOut({ method, url, idempotencyKey, text }: ApiCall): void {
    const tokens = ["POST", "PUT", "PATCH"].includes(method) ? this.tokens.in(text) : [];
    const isReplay = this.keys.has(idempotencyKey ?? "");
    if (tokens.length === 0) this.strays++;
    else if (idempotencyKey) this.keys.add(idempotencyKey);
    for (const token of tokens) {
      const put = method === "PUT" ? `${token} ${url}` : undefined;
      if (isReplay) this.dropped.add(token);
      if (isReplay || (put && this.put.has(put))) continue;
      if (put) this.put.add(put);
      this.outputs.push({ token, seenAt: this.clock.now(), stream: 0, position: this.outputs.length });
    }
  }
}
