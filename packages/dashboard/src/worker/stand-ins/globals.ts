// The three of Node's globals that the simulator and the code in it use. The bundler puts these in their place.
import { Buffer as Bytes } from "buffer/index.js";

// The package lacks base64url, in which Kafka writes its ids. It reads that as base64 all the same.
// oxlint-disable-next-line typescript/unbound-method -- The first needs no `this`, and the second is given one.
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

/** A browser runs every pending promise after each listener, so one message pays for this many steps. */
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

/** Calls back once all promises have settled, which is what the scheduler needs of both `nextTick` and this. */
export function setImmediate(callback: () => void): void {
  waiting.push(callback);
  if (!isPosted) post();
}

export const process = { nextTick: setImmediate };
export const Buffer = Bytes;
