import { get, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";

const TIMEOUT_MS = 2000;

/** What a node says of itself at `url`, or undefined if it does not answer. */
export async function readView<T>(url: string): Promise<T | undefined> {
  try {
    // This does not use `fetch`, whose first call would cost this process tens of megabytes.
    const request = get(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject);
    });
    const body = await json(response);
    return response.statusCode === 200 ? (body as T) : undefined;
  } catch {
    return undefined;
  }
}
