import { Signal } from "@tidemark/runtime";
import type { App } from "./app.ts";
import type { AppContext } from "./app-context.ts";

const POLL_PAUSE_MS = 200;

/** Reads what is new in the apps' commits, groups and topics. A poll costs a dozen requests, so callers share polls. */
export class AppPoller {
  private pause: Promise<unknown> = Promise.resolve();
  private nextPoll: Promise<void> | undefined;
  private readonly pauseEnded: Signal;

  constructor(
    private readonly context: AppContext,
    private readonly apps: readonly App[],
  ) {
    this.pauseEnded = new Signal(context.watch.cluster.env.clock);
  }

  /** Resolves after a poll that began after this call. */
  poll(): Promise<void> {
    return (this.nextPoll ??= this.pause.then(() => {
      this.nextPoll = undefined;
      const poll = this.pollNow();
      this.pause = poll.then(() => this.pauseEnded.wait(POLL_PAUSE_MS));
      // The callers of `poll` get the error, so it must not also count as an unhandled rejection here.
      this.pause.catch(() => {});
      return poll;
    }));
  }

  /** Ends the pause between two polls, so that a step does not have to wait it out. */
  hurry(): void {
    this.pauseEnded.notify();
  }

  /**
   * Commits are read first. In the other order, an output and its commit could fall in between, and look like a miss.
   */
  private async pollNow(): Promise<void> {
    await this.context.commits.catchUp();
    for (const app of this.apps) await app.look(this.apps.map(({ group }) => group.id));
  }
}
