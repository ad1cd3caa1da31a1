import { Signal, type Clock } from "@tidemark/runtime";
import { counted, seconds } from "@tidemark/wording";
import { wholeLines } from "../apps/app-host.ts";
import { describeFailure, type Commands, type CommandResult } from "../apps/commands.ts";
import type { Tokens } from "../load/tokens.ts";
import type { Destination, Output } from "./destination.ts";

/** The pause after a reading that found something new, and after one that did not. */
const [BUSY_PAUSE_MS, IDLE_PAUSE_MS] = [250, 1000];
/** A pause lasts at least this many times as long as the reading did, so that a large table leaves the app some CPU. */
const REST_FACTOR = 3;
/**
 * A table may be locked for a while, or not exist until the app's first save. So the command may fail for this long.
 */
const FAILING_MS = 15_000;
const MAX_OUTPUTS = 1_000_000;
/**
 * If one line holds all the tokens and at least this many, the command prints a list, in which no repeat would show.
 */
const LIST_SIZE = 10;

export interface StoreOptions {
  readonly clock: Clock;
  readonly tokens: Tokens;
  readonly commands: Commands;
  readonly run: string;
  readonly env: Readonly<Record<string, string>>;
  /** Whether a failure is excused for now, because a paused instance may be keeping the table locked. */
  isExcused(): boolean;
  giveUp(problem: string): void;
}

/** The outputs in a store. A command prints all its rows, again and again, and only this drill's tokens are kept. */
export class StoredRows implements Destination {
  version = 0;
  /** When the last reading that succeeded began. Whatever was stored before then is among `outputs`. */
  readAt: number;
  /** Why the store's rows cannot be counted, if they cannot. */
  doubt: string | undefined;
  private byToken = new Map<string, Output[]>();
  private readonly everSeen = new Set<string>();
  private last: CommandResult | undefined;
  private isClosed = false;
  private readonly hurry: Signal;
  private readonly news: Signal;

  constructor(private readonly options: StoreOptions) {
    this.readAt = options.clock.now();
    [this.hurry, this.news] = [new Signal(options.clock), new Signal(options.clock)];
  }

  get outputs(): Output[] {
    return [...this.byToken.values()].flat();
  }

  get silenceHint(): string | undefined {
    if (this.last === undefined) return "the outputs command has not ended";
    if (this.last.failure) return `the outputs command ${describeFailure(this.last)}`;
    if (this.last.lastOutput === "") return undefined;
    return `the outputs command prints no input's token. It must print the column that holds the token from {id} or {uuid}, in the table that the app writes. Its last output: ${this.last.lastOutput}`;
  }

  /** Keeps reading until `close`. */
  async follow(): Promise<void> {
    const { clock } = this.options;
    let failingSince: number | undefined;
    while (!this.isClosed) {
      const [{ version }, startedAt, wasExcused] = [this, clock.now(), this.options.isExcused()];
      const result = (this.last = await this.read());
      const now = clock.now();
      const isFailing = result.failure && !wasExcused && !this.options.isExcused();
      failingSince = isFailing ? (failingSince ?? startedAt) : undefined;
      if (!this.isClosed && (result.isPermanent || now - (failingSince ?? now) >= FAILING_MS)) {
        const lasting = result.isPermanent || now - startedAt >= FAILING_MS ? "" : ` for ${seconds(FAILING_MS)}`;
        this.options.giveUp(`The outputs command has failed${lasting}: it ${describeFailure(result)}.`);
        this.close();
      }
      this.news.notify();
      const pauseMs = this.version > version || result.failure ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
      if (!this.isClosed) await this.hurry.wait(Math.max(pauseMs, REST_FACTOR * (now - startedAt)));
    }
  }

  /** Resolves once a reading that began after this call has succeeded, or once the store is closed or locked. */
  async catchUp(): Promise<void> {
    const askedAt = this.options.clock.now();
    this.hurry.notify();
    const isLocked = (): boolean => this.last?.failure !== undefined && this.options.isExcused();
    await this.news.until(() => this.readAt >= askedAt || this.isClosed || isLocked());
  }

  close(): void {
    this.isClosed = true;
    for (const signal of [this.hurry, this.news]) signal.notify();
  }

  private async read(): Promise<CommandResult> {
    const { clock, tokens, commands, run, env } = this.options;
    const [startedAt, counts] = [clock.now(), new Map<string, number>()];
    let [rows, found] = [0, 0];
    const take = wholeLines((lines) => {
      for (const row of tokens.byLine(lines)) {
        for (const token of row) counts.set(token, (counts.get(token) ?? 0) + 1);
        [rows, found] = [rows + 1, found + row.length];
      }
    });
    const onStdout = (text: string): string | undefined =>
      (take(text), found > MAX_OUTPUTS) ? "printed this drill's tokens more than a million times" : undefined;
    const result = await commands.run({ run, env, onStdout });
    if (result.failure) return result;
    take(undefined);
    const gone = [...this.everSeen].filter((token) => !counts.has(token)).length;
    // A pipeline exits with status 0 even if its first command failed. Missing rows and an error message reveal that.
    if (gone > 0 && result.lastStderr) return { ...result, failure: "left out rows", lastOutput: result.lastStderr };
    for (const token of counts.keys()) this.everSeen.add(token);
    this.keep(counts);
    this.readAt = startedAt;
    const flaw =
      (gone > 0 &&
        `no longer prints the rows of ${counted(gone, "record")}. It must print every row, and the app must not delete or overwrite any`) ||
      (rows === 1 &&
        found >= LIST_SIZE &&
        "prints all its tokens on one line, where a repeat would not show. Let it print a line for each row");
    this.doubt = flaw ? `The outputs command ${flaw}. Its last output: ${result.lastOutput || "none"}` : undefined;
    return result;
  }

  /**
   * Replaces the outputs by the rows of the last reading. A known row keeps its time, and a row that has gone is
   * dropped.
   */
  private keep(counts: ReadonlyMap<string, number>): void {
    const { byToken: earlier, readAt: notBefore } = this;
    if (counts.size === earlier.size && [...counts].every(([token, count]) => earlier.get(token)?.length === count)) {
      return;
    }
    const seenAt = this.options.clock.now();
    const rowsOf = (token: string, length: number): Output[] =>
      Array.from(
        { length },
        (_, at) => earlier.get(token)?.[at] ?? { token, seenAt, notBefore, stream: 0, position: 0 },
      );
    this.byToken = new Map([...counts].map(([token, count]) => [token, rowsOf(token, count)]));
    this.version++;
  }
}
