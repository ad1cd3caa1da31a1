import { messageOf } from "@tidemark/runtime";

/** Thrown when no usable answer came. etcd may have acted all the same. */
export class EtcdError extends Error {
  override readonly name = "EtcdError";
}

export interface KeyValue {
  readonly key: string;
  readonly value: Buffer;
  /** The id of the lease that holds the key, if one does. etcd's 64-bit numbers travel as text. */
  readonly lease: string | undefined;
}

interface RangeResponse {
  kvs?: { key: string; value?: string; lease?: string }[];
}

const base64 = (data: string | Buffer): string => Buffer.from(data).toString("base64");
const span = (key: string, end?: string): object => ({ key: base64(key), range_end: end && base64(end) });

function entries({ kvs = [] }: RangeResponse): KeyValue[] {
  return kvs.map(({ key, value = "", lease }) => ({
    key: Buffer.from(key, "base64").toString(),
    value: Buffer.from(value, "base64"),
    lease,
  }));
}

/** The conditions of a transaction. */
export const when = {
  absent: (key: string): object => ({ key: base64(key), target: "CREATE", result: "EQUAL", create_revision: "0" }),
  heldBy: (key: string, lease: string): object => ({ key: base64(key), target: "LEASE", result: "EQUAL", lease }),
  holds: (key: string, value: string): object => ({
    key: base64(key),
    target: "VALUE",
    result: "EQUAL",
    value: base64(value),
  }),
};

/** The operations of a transaction. A range runs up to `end`, and does not include it. */
export const operation = {
  put: (key: string, value: string | Buffer, lease?: string): object => ({
    request_put: { key: base64(key), value: base64(value), lease },
  }),
  deleteRange: (key: string, end: string): object => ({ request_delete_range: span(key, end) }),
};

/**
 * Makes tidemark's five calls to etcd, through etcd's own JSON gateway. After a failure it turns to the next member.
 */
export class Etcd {
  private current = 0;

  constructor(
    private readonly urls: readonly string[],
    /** This is called after each call, with what went wrong or with undefined. */
    private readonly observe: (problem: string | undefined) => void = () => {},
  ) {}

  /** Reads keys linearizably and at the newest revision, so etcd's compaction cannot affect the read. */
  async range(key: string, end: string | undefined, timeoutMs: number): Promise<KeyValue[]> {
    return entries(await this.call("kv/range", span(key, end), timeoutMs));
  }

  /** Resolves true if the conditions held, in which case the operations were done. */
  async transact(compare: object[], success: object[], timeoutMs: number): Promise<boolean> {
    return (await this.call<{ succeeded?: boolean }>("kv/txn", { compare, success }, timeoutMs)).succeeded === true;
  }

  /** etcd lengthens a lease that is shorter than one and a half of its election timeouts. */
  async grant(seconds: number, timeoutMs: number): Promise<{ lease: string; seconds: number }> {
    const { ID, TTL } = await this.call<{ ID: string; TTL: string }>("lease/grant", { TTL: seconds }, timeoutMs);
    return { lease: ID, seconds: Number(TTL) };
  }

  /** Renews a lease. Resolves false if it has already expired. */
  async keepAlive(lease: string, timeoutMs: number): Promise<boolean> {
    const { result } = await this.call<{ result: { TTL?: string } }>("lease/keepalive", { ID: lease }, timeoutMs);
    return Number(result.TTL ?? 0) > 0;
  }

  async revoke(lease: string, timeoutMs: number): Promise<void> {
    await this.call("lease/revoke", { ID: lease }, timeoutMs, /lease not found/);
  }

  private async call<T>(path: string, body: object, timeoutMs: number, harmless?: RegExp): Promise<T> {
    const tried = this.current;
    const url = this.urls[tried]!;
    try {
      const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
      const response = await fetch(`${url}/v3/${path}`, {
        method: "POST",
        body: JSON.stringify(body),
        signal,
        redirect: "error",
      });
      // A keep-alive is a stream, with one JSON value on each line.
      const [line = ""] = (await response.text()).split("\n", 1);
      if (!line.startsWith("{")) throw new Error(`HTTP ${response.status}, which is not how etcd 3.4 or later answers`);
      const answer = JSON.parse(line) as T & {
        header?: object;
        result?: object;
        message?: string;
        error?: { message?: string };
      };
      const failure = answer.message ?? answer.error?.message ?? `HTTP ${response.status}, with no etcd header`;
      if (!answer.header && !answer.result && !harmless?.test(failure)) throw new Error(failure);
      this.observe(undefined);
      return answer;
    } catch (error) {
      if (this.current === tried) this.current = (tried + 1) % this.urls.length;
      const problem = `${url}: ${messageOf((error as Error).cause ?? error) || messageOf(error)}`;
      this.observe(problem);
      throw new EtcdError(problem);
    }
  }
}

/** Resolves with the call's result, or with undefined if etcd gave no usable answer. */
export function unlessAway<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof EtcdError) return undefined;
    throw error;
  });
}
