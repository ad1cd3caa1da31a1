// Stand-ins for the three globals of Node that the simulated code uses: Buffer, setImmediate and process.
import { Buffer as Bytes } from "buffer/index.js";

// The buffer package lacks base64url, in which Kafka writes its ids. Its base64 decoder accepts that form, though.
// oxlint-disable-next-line typescript/unbound-method -- `from` needs no `this`, and `toString` is given one.
const [from, toString] = [Bytes.from, Bytes.prototype.toString] as [
  (...args: unknown[]) => Bytes,
  (...args: unknown[]) => string,
];
Bytes.from = (value: unknown, encoding?: unknown, length?: unknown): Bytes =>
  from(value, encoding === "base64url" ? "base64" : encoding, length);
Bytes.prototype.toString = function (encoding?: string, start?: number, end?: number): string {
  if (encoding !== "base64url") return toString.call(this, encoding, start, end);
  return toString.call(this, "base64", start, end).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
};

/**
 * A browser settles all pending promises after each listener, so one message to this many listeners runs as many steps.
 */
const STEPS_PER_MESSAGE = 200;

const { port1, port2 } = new MessageChannel();
const waiting: (() => void)[] = [];
let isPosted = false;

function post(): void {
  isPosted = waiting.length > 0;
  if (isPosted) port2.postMessage(null);
}

for (let count = 0; count < STEPS_PER_MESSAGE; count++) port1.addEventListener("message", () => waiting.shift()?.());
port1.addEventListener("message", post);
port1.start();

/** Calls back once all promises have settled. The scheduler needs no more than that of `setImmediate` or `nextTick`. */
export function setImmediate(callback: () => void): void {
  waiting.push(callback);
  if (!isPosted) post();
}

export const process = { nextTick: setImmediate };
export const Buffer = Bytes;
