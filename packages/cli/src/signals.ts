import { exitWith } from "./exit.ts";

/** On SIGINT or SIGTERM, runs `stop` and exits. */
export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping: Promise<void> | undefined;
  // A second signal changes nothing. Under `npm start`, a single Ctrl-C arrives twice: from the terminal and from npm.
  const onSignal = (): void => void (stopping ??= stop().then(() => process.exit(0), exitWith));
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
