import assert from "node:assert/strict";
import type { BrokerConfig } from "@tidemark/metadata";
import { background, type Environment, type Timer } from "@tidemark/runtime";
import { applyRetention } from "../housekeeping.ts";
import type { Log } from "../log/log.ts";
import { DamagedLogError } from "../log/segment.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import { dueRange, type DirtyRange } from "./dirty-range.ts";
import { CompactionPass, PassAbandoned } from "./pass.ts";

/** Compacts a broker's logs, one at a time and the dirtiest first. Each replica compacts its own log, whoever leads. */
export class Cleaner {
  /** Damaged logs are skipped, since every pass would stop at the same place. The log has reported the damage. */
  private readonly damaged = new WeakSet<Log>();
  private pass: CompactionPass | undefined;
  private timer: Timer | undefined;
  private stopped = false;

  constructor(
    private readonly context: { readonly env: Environment; readonly config: BrokerConfig },
    private readonly replicas: Pick<ReplicaManager, "all">,
  ) {}

  /** After each `log.cleaner.backoff.ms`, compacts the logs that are due, and applies retention to compacted logs. */
  start(): void {
    const { env, config } = this.context;
    if (this.stopped) return;
    this.timer = env.clock.setTimer(Math.max(1, config["log.cleaner.backoff.ms"]), () =>
      background(env, this.cleanAllDue()),
    );
  }

  stop(): void {
    this.stopped = true;
    this.timer?.cancel();
    this.pass?.stop();
  }

  private async cleanAllDue(): Promise<void> {
    for (let next; !this.stopped && (next = this.dirtiest());) await this.clean(next.log, next.range);
    if (!this.stopped) applyRetention(this.replicas.all(), { compacted: true });
    this.start();
  }

  private dirtiest(): { log: Log; range: DirtyRange } | undefined {
    const now = this.context.env.clock.now();
    let found: { log: Log; range: DirtyRange } | undefined;
    for (const { log } of this.replicas.all()) {
      const range = this.damaged.has(log) ? undefined : dueRange(log, now);
      if (range && range.share > (found?.range.share ?? 0)) found = { log, range };
    }
    return found;
  }

  private async clean(log: Log, range: DirtyRange): Promise<void> {
    const { env, config } = this.context;
    assert(!log.files.isPinned, "one compaction runs at a time");
    log.files.isPinned = true;
    try {
      this.pass = new CompactionPass(env, log, range, config["log.cleaner.dedupe.buffer.size"]);
      await this.pass.run();
    } catch (error) {
      if (error instanceof DamagedLogError) this.damaged.add(log);
      else if (!(error instanceof PassAbandoned)) throw error;
    } finally {
      this.pass = undefined;
      log.files.isPinned = false;
    }
  }
}
