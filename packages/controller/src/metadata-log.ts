import assert from "node:assert/strict";
import { MetadataImage, type Emit, type MetadataUpdate } from "@tidemark/metadata";
import { Signal, type Environment } from "@tidemark/runtime";
import { Decision } from "./decision.ts";
import { storeChange, type MetadataStore } from "./metadata-store.ts";

const RECENT_UPDATES = 64;

/**
 * Every change of metadata goes through here, one at a time. A change is decided, then stored, and only then applied.
 */
export class MetadataLog {
  readonly image = new MetadataImage();
  readonly changed: Signal;
  private recent: MetadataUpdate[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    env: Environment,
    private readonly store: MetadataStore,
    private readonly emit: Emit,
  ) {
    this.changed = new Signal(env.clock);
  }

  /**
   * Runs a decision, and resolves once its change is stored. After a write has failed, every later decision fails too,
   * because nobody knows what the store now holds.
   */
  decide<T>(decide: (decision: Decision) => T, { dryRun = false } = {}): Promise<T> {
    const result = this.queue.then(async () => {
      const decision = new Decision(this.image);
      const value = decide(decision);
      if (!dryRun) await this.commit(decision);
      return value;
    });
    this.queue = result;
    return result;
  }

  /** The update that brings a broker from `version` to the newest metadata. Undefined if it already has the newest. */
  updateSince(version: number): MetadataUpdate | undefined {
    if (version >= this.image.version) return undefined;
    const missed = this.recent.filter((update) => update.version > version);
    if (version === 0 || missed[0]?.version !== version + 1) return this.image.snapshot();
    return { version: this.image.version, full: false, records: missed.flatMap(({ records }) => records) };
  }

  private async commit({ version, records, events }: Decision): Promise<void> {
    assert.equal(version, this.image.version + 1, "a decision is made on the newest metadata");
    for (const event of events) this.emit(event);
    if (records.length === 0) return;
    const update = { version, full: false, records };
    await this.store.write(storeChange(this.image, update));
    this.image.apply(update);
    this.recent = [...this.recent.slice(1 - RECENT_UPDATES), update];
    this.changed.notify();
  }
}
