import { exitWith } from "./exit.ts";

/** On SIGINT or SIGTERM, runs `stop` and exits. */
export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping: Promise<void> | undefined;
  // A repeat is no reason to hurry: under `npm start`, one Ctrl-C arrives from the terminal and again from npm.
  const onSignal = (): void => void (stopping ??= stop().then(() => process.exit(0), exitWith));
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
