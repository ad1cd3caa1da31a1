import { proxy, type Remote } from "comlink";
import type { Argument } from "@tidemark/cluster";
import type { Focus, RecordToWrite } from "../../model.ts";
import type { Playback, SandboxPast, SandboxSource, ShownSandbox } from "../../sandbox/model.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Simulator } from "../../worker/main.ts";
import type { SandboxCommand, SandboxPlayer } from "../../worker/sandbox-player.ts";
import type { Backend } from "./backend.ts";

/** A simulated cluster in the page's worker. */
export class SandboxBackend implements Backend<ShownSandbox> {
  player!: Remote<SandboxPlayer>;
  /** Hears whether the worker still has commands to finish, and of failures that no command is waiting for. */
  listener: { busy(isBusy: boolean): void; fail(message: string): void } | undefined;
  private show: ((state: ShownSandbox) => void) | undefined;
  private startedAt = 0;
  private commands = 0;

  static async open(simulator: Remote<Simulator>, source: SandboxSource): Promise<SandboxBackend> {
    const backend = new SandboxBackend();
    const show = (state: ShownSandbox): void => {
      backend.startedAt = state.startedAt;
      backend.show?.(state);
    };
    const fail = (message: string): void => backend.listener?.fail(message);
    backend.player = await simulator.openSandbox(source, proxy(show), proxy(fail));
    return backend;
  }

  watch(focus: Focus, show: (state: ShownSandbox) => void): () => void {
    this.show = show;
    this.player.watch(focus).catch((error: Error) => this.listener?.fail(error.message));
    return () => (this.show = undefined);
  }

  pastAt(time: number, focus: Focus): Promise<SandboxPast> {
    return this.player.pastAt(time, focus);
  }

  /** The action becomes a step, written as a drill's file would have it. */
  act(action: string, args: readonly Argument[]): Promise<void> {
    return this.do("act", { [action]: args.length > 1 ? args : (args[0] ?? true) } as never);
  }

  produce(request: RecordToWrite): Promise<void> {
    return this.do("produce", request);
  }

  configure(topic: string, name: string, value: string): Promise<void> {
    return this.do("configure", topic, name, value);
  }

  setTraffic(isOn: boolean, topic: string | undefined): Promise<void> {
    return this.do("traffic", isOn, topic);
  }

  goBackTo(time: number): Promise<void> {
    // A time since 1970 loses its last digits to rounding. Half a microsecond more makes sure to include that moment.
    return this.do("goBackTo", time - this.startedAt + 0.0005);
  }

  do<Name extends SandboxCommand>(command: Name, ...args: Parameters<Sandbox[Name]>): Promise<void> {
    return this.whileBusy(this.player.do(command, args));
  }

  play(change: Partial<Playback>): Promise<void> {
    return this.whileBusy(this.player.play(change));
  }

  nextMessage(): Promise<void> {
    return this.whileBusy(this.player.nextMessage());
  }

  private whileBusy(command: Promise<void>): Promise<void> {
    this.commands++;
    this.listener?.busy(true);
    return command.finally(() => {
      this.commands--;
      this.listener?.busy(this.commands > 0);
    });
  }
}
