import { counted } from "@tidemark/wording";
import type { Tokens } from "../load/tokens.ts";
import { CommittedLog } from "../topics/committed-log.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { describeStrays, type Destination, type Output } from "./destination.ts";

/** The outputs in a topic, as a read_committed consumer sees them. */
export class TopicOutputs implements Destination {
  readonly log: CommittedLog<{ token: string }>;
  private strays = 0;

  constructor(watch: DrillWatch, tokens: Tokens, topic: string) {
    this.log = new CommittedLog(watch, topic, (record) => {
      const found = tokens.inRecord(record);
      if (found.length === 0) this.strays++;
      return found.map((token) => ({ token }));
    });
  }

  get outputs(): Output[] {
    return this.log.entries.map(({ token, seenAt, partition, offset }) => ({
      token,
      seenAt,
      stream: partition,
      position: offset,
    }));
  }

  get version(): number {
    return this.log.version;
  }

  get silenceHint(): string | undefined {
    if (this.strays === 0) return undefined;
    return describeStrays(`it wrote ${counted(this.strays, "record")} to ${this.log.topic}`);
  }
}
