import type { FromChild, ToChild } from "@tidemark/lab/node/child-messages";
import type { Faults } from "@tidemark/runtime";
import { exitWith } from "../exit.ts";
import { stopOnSignal } from "../signals.ts";

export function tellSupervisor(message: FromChild): void {
  process.send!(message, () => {});
}

interface SupervisedNode<Launch> {
  launch(launch: Launch): Promise<{ stop(options: { controlled: boolean }): Promise<void> }>;
  setFaults?(faults: Faults): void;
}

/** Runs a node as the lab's supervisor directs. */
export function runSupervised<Launch>(node: SupervisedNode<Launch>): void {
  let running: ReturnType<typeof node.launch> | undefined;
  const stop = async (controlled: boolean): Promise<void> => (await running)?.stop({ controlled });
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  stopOnSignal(() => stop(true));
  process.on("message", (message: ToChild<Launch>) => {
    switch (message.type) {
      case "launch":
        running = node.launch(message.launch);
        return void running.catch(exitWith);
      case "faults":
        node.setFaults?.(message.faults);
        return tellSupervisor({ type: "faults-applied" });
      case "close":
        return void stop(false).then(() => process.exit(0), exitWith);
    }
  });
}
