import type { LiveSetup, LiveState, MomentView, ProduceAnswer } from "../../model.ts";
import type { Backend } from "./backend.ts";
import { get, post } from "./server.ts";

const RETRY_MS = 1000;
/**
 * The server sends at least every few seconds. After this long a silence, the page no longer calls its picture live.
 */
const SILENCE_MS = 8000;

function queryOf(values: object): string {
  return String(new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined)));
}

/** The cluster of the run of `tidemark up` that served the page. */
export const upBackend = (setup: LiveSetup): Backend => ({
  // A hidden tab closes its stream, because a browser allows only six connections to one server.
  watch(focus, show, setConnected) {
    let source: EventSource | undefined;
    let retry: number | undefined;
    const disconnect = (): void => {
      source?.close();
      clearTimeout(retry);
    };
    const connect = (): void => {
      disconnect();
      if (document.hidden) return;
      source = new EventSource(`/api/live/stream?${queryOf(focus)}`);
      const retryIn = (ms: number): void => {
        clearTimeout(retry);
        retry = window.setTimeout(() => {
          setConnected(false);
          connect();
        }, ms);
      };
      retryIn(SILENCE_MS);
      source.onmessage = ({ data }: MessageEvent<string>) => {
        const { runId = setup.runId, ...parts } = JSON.parse(data) as Partial<LiveState> & { runId?: string };
        // `up` has been restarted. The new run has its own rules, addresses and past, so the page starts afresh.
        if (runId !== setup.runId) {
          disconnect();
          return location.reload();
        }
        show(parts);
        setConnected(true);
        retryIn(SILENCE_MS);
      };
      source.onerror = () => {
        disconnect();
        setConnected(false);
        retryIn(RETRY_MS);
      };
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
    };
  },
  pastAt: (time, focus) => get<MomentView>(`live/past?${queryOf({ ...focus, time })}`),
  act: (name, args) => post("actions", { actions: [{ name, args }] }),
  produce: (request) => post<ProduceAnswer>("live/produce", request),
  configure: (topic, name, value) => post("live/config", { topic, name, value }),
  setTraffic: (on) => post("live/traffic", { on }),
});
