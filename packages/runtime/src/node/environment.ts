import type { Clock, Environment } from "../environment.ts";
import { nodeDisk } from "./disk.ts";
import { nodeNetwork } from "./network.ts";

// Node would fire a longer timer than this at once.
const MAX_TIMER_MS = 2 ** 31 - 1;

const clock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  setTimer(delayMs, callback) {
    if (delayMs <= 0) {
      const immediate = setImmediate(callback);
      return { cancel: () => clearImmediate(immediate) };
    }
    const timeout = setTimeout(callback, Math.min(Math.ceil(delayMs), MAX_TIMER_MS));
    return { cancel: () => clearTimeout(timeout) };
  },
};

function throwUncaught(error: unknown): void {
  process.nextTick(() => {
    throw error;
  });
}

export function nodeEnvironment(halt: (error: unknown) => void = throwUncaught): Environment {
  return { clock, network: nodeNetwork, disk: nodeDisk(), random: Math.random, halt };
}
