import { wholeLines } from "../apps/app-host.ts";
import type { ProgramLauncher } from "../load/program-load.ts";
import { launchInShell } from "./shell-process.ts";

const GRACE_MS = 10_000;

/** The user's producer, which prints each value that it counts as delivered. */
export function shellProgram(run: string): ProgramLauncher {
  return ({ bootstrapServers, topic }, claim) => {
    const env = { KAFKA_BOOTSTRAP_SERVERS: bootstrapServers, KAFKA_TOPIC: topic };
    const onStdout = wholeLines((lines) => lines.split(/\r?\n|\r$/).forEach((line) => line !== "" && claim(line)));
    const process = launchInShell({ run, env, onStdout });
    let ending: string | undefined;
    void process.ended.then((how) => {
      onStdout(undefined);
      ending = how;
    });
    return {
      get ending() {
        return ending;
      },
      stop: async () => {
        await process.end(GRACE_MS);
      },
    };
  };
}
