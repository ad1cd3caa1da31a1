import type { Clock } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import type { Tokens } from "../load/tokens.ts";
import { describeStrays, type Destination, type Output } from "./destination.ts";

/** The outputs on an app's standard output. */
export class PrintedLines implements Destination {
  readonly outputs: Output[] = [];
  /** How many lines without a token came before the first output. */
  private strays = 0;

  constructor(
    private readonly clock: Clock,
    private readonly tokens: Tokens,
  ) {}

  get version(): number {
    return this.outputs.length;
  }

  get silenceHint(): string | undefined {
    if (this.strays === 0) return undefined;
    return describeStrays(`it wrote ${counted(this.strays, "line")} to standard output`);
  }

  /** Takes one or more whole lines. `stream` identifies the process that printed them. */
  take(lines: string, stream: number): void {
    const [seenAt, { outputs }] = [this.clock.now(), this];
    for (const token of this.tokens.byLine(lines).flat()) {
      outputs.push({ token, seenAt, stream, position: outputs.length });
    }
    if (outputs.length === 0) this.strays += lines.match(/.+/g)?.length ?? 0;
  }
}
