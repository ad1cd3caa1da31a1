// A node's side of the channel to its supervisor, which is the process that started the cluster.
import type { FromChild, ToChild } from "@tidemark/cluster/node";
import type { Faults } from "@tidemark/runtime";
import { exitWith } from "../exit.ts";
import { stopOnSignal } from "../signals.ts";

export function tellSupervisor(message: FromChild): void {
  process.send!(message, () => {});
}

const awaitingTurns: ((isGiven: boolean) => void)[] = [];

/**
 * Asks whether a fault with a limit, such as `--times 2`, applies to one more request. Only the supervisor can count
 * the requests of all brokers.
 */
export function askForTurn(fault: number): Promise<boolean> {
  tellSupervisor({ type: "wants-turn", fault });
  return new Promise((resolve) => awaitingTurns.push(resolve));
}

interface SupervisedNode<Launch> {
  launch(launch: Launch): Promise<{ stop(options: { controlled: boolean }): Promise<void> }>;
  setFaults?(faults: Faults): void;
}

/** Starts the node, sets its faults and stops it, as the supervisor's messages say. */
export function runSupervised<Launch>(node: SupervisedNode<Launch>): void {
  let running: ReturnType<typeof node.launch> | undefined;
  const stop = async (controlled: boolean): Promise<void> => (await running)?.stop({ controlled });
  // A node must not outlive its supervisor.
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
      case "turn":
        return awaitingTurns.shift()!(message.isGiven);
      case "close":
        return void stop(false).then(() => process.exit(0), exitWith);
    }
  });
}
