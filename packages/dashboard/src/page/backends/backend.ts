import type { Argument } from "@tidemark/cluster";
import type { Focus, LiveState, MomentView, ProduceAnswer, RecordToWrite } from "../../model.ts";

/** Does one of the command line's actions, such as "kill". If that fails, the page says why. */
export type Act = (action: string, ...args: Argument[]) => void;

/**
 * The cluster that the page watches and breaks: the processes of `tidemark up`, or a simulation in the page's worker.
 */
export interface Backend<State extends LiveState = LiveState> {
  /** Calls `show` with the parts of the state that have changed, until the function that it returns is called. */
  watch(focus: Focus, show: (parts: Partial<State>) => void, setConnected: (isConnected: boolean) => void): () => void;
  pastAt(time: number, focus: Focus): Promise<MomentView & Partial<State>>;
  act(action: string, args: readonly Argument[]): Promise<unknown>;
  /** Resolves with the producer's answer, unless that comes as a part of the state. */
  produce(request: RecordToWrite): Promise<ProduceAnswer | void>;
  configure(topic: string, name: string, value: string): Promise<unknown>;
  setTraffic(isOn: boolean, topic: string | undefined): Promise<unknown>;
  /** Makes a past moment the present. Only a simulated cluster can do this. */
  goBackTo?(time: number): Promise<unknown>;
}
