import { wrap, type Remote } from "comlink";
import type { Simulator } from "../../worker/main.ts";
import { unpack } from "../browser/packed-text.ts";

let script: string;

/** Unpacks the worker's script, which the page carries. Call this once, before `startSimulator`. */
export async function loadSimulator(): Promise<void> {
  const packed = document.getElementById("worker")!.textContent;
  const headers = { "content-type": "text/javascript;charset=utf-8" };
  script = URL.createObjectURL(await new Response(unpack(packed), { headers }).blob());
}

/** Starts a worker. Aborting ends it at once, however busy it is. */
export function startSimulator(signal?: AbortSignal): Remote<Simulator> {
  const worker = new Worker(script);
  signal?.addEventListener("abort", () => worker.terminate());
  return wrap<Simulator>(worker);
}
