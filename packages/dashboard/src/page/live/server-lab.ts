import type { Frame, LiveState, ProduceAnswer } from "../../model.ts";
import { get, post } from "../server.ts";
import type { Lab } from "./lab.ts";

const RETRY_MS = 1000;
/** The server sends at least every few seconds. A picture older than this must not pass for live. */
const SILENCE_MS = 8000;

function queryOf(values: object): string {
  return String(new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined)));
}

/** The cluster of `tidemark up`. */
export const SERVER_LAB: Lab = {
  // A hidden tab lets go of its stream, as a browser allows only six to one server.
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
        retry = window.setTimeout(() => (setConnected(false), connect()), ms);
      };
      retryIn(SILENCE_MS);
      source.onmessage = ({ data }: MessageEvent<string>) => {
        show(JSON.parse(data) as Partial<LiveState>);
        setConnected(true);
        retryIn(SILENCE_MS);
      };
      source.onerror = () => {
        disconnect();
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
  frameAt: (time, focus) => get<Frame>(`live/frame?${queryOf({ ...focus, time })}`),
  act: (name, args) => post("actions", { actions: [{ name, args }] }),
  produce: (request) => post<ProduceAnswer>("live/produce", request),
  configure: (topic, name, value) => post("live/config", { topic, name, value }),
  setTraffic: (on) => post("live/traffic", { on }),
};
