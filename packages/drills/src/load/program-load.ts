// `tidemark drill --exec` puts the user's program in place of the drill's own producer.
import type { ExternalWriter } from "@tidemark/ledger";
import type { Condition, Drill, Step, StepValues } from "../language/schema.ts";
import { splitStep, UNTIL_OPTIONS, type ProduceArgs } from "../language/step.ts";
import { tellStep } from "../language/tell-step.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";
import type { Load } from "./load.ts";

const FIRST_LINE_MS = 30_000;
const PRODUCE_MS = 5000;
const OWN_PRODUCER_CONDITIONS = [
  "leo",
  "hw",
  "logStart",
  "error",
  "acked",
  "pending",
  "read",
  "event",
  "consumed",
  "lag",
  "committed",
];

/**
 * Drops the conditions on offsets, counts and errors, which assume the drill's own producer. A wait for
 * acknowledgements becomes a wait for one more line.
 */
function forProgram(condition: Condition): Condition {
  const kept = Object.entries(condition).filter(([name]) => !OWN_PRODUCER_CONDITIONS.includes(name));
  return { ...Object.fromEntries(kept), ...((condition.newAcks ?? condition.acked) !== undefined && { newAcks: 1 }) };
}

/** A step as a sentence, for a run in which the user's command is the producer. */
export function tellCommandStep(step: Step, drill: Drill): string {
  const [name, value] = splitStep(step);
  if (name === "produce" || name === "traffic") return "your command goes on writing, at its own pace";
  if (name === "expect") return "pass over an expectation, which is meant for the drill's own producer";
  if (name !== "until") return tellStep(step, drill);
  const until = forProgram(value as StepValues["until"]);
  const isLeft = Object.keys(until).some((key) => key !== "partition" && !UNTIL_OPTIONS.includes(key));
  return isLeft ? tellStep({ until }, drill) : "pass over a wait, which is meant for the drill's own producer";
}

/** The user's producer, once started. */
interface Program {
  /** How the program ended, such as "exited with status 1". Undefined while it runs. */
  readonly ending: string | undefined;
  /** Asks the program to end, and resolves once its last line has been read. */
  stop(): Promise<void>;
}

/** Starts the user's producer. The launcher calls `claim` with each value that the program counts as delivered. */
export type ProgramLauncher = (
  target: { readonly bootstrapServers: string; readonly topic: string },
  claim: (value: string) => void,
) => Program;

/** The user's program writes from before the first step until after the last, at its own pace. */
export class ProgramLoad implements Load {
  readonly flowing = true;
  readonly deliveryTimeoutMs = 0;
  private program: Program | undefined;
  private stopped: { readonly earlyEnding: string | undefined } | undefined;

  constructor(
    private readonly watch: DrillWatch,
    readonly topic: TopicUnderTest<ExternalWriter>,
    private readonly launch: ProgramLauncher,
  ) {}

  get problem(): string | undefined {
    const ending = this.stopped ? this.stopped.earlyEnding : this.program?.ending;
    if (this.claims > 0) return ending && `The command ${ending} before the drill was over. It must run until SIGTERM.`;
    const what = ending ? `${ending} and printed nothing` : `printed nothing in ${FIRST_LINE_MS / 1000} s`;
    return `The command ${what}. It must print each delivered value on its own line, and flush its output.`;
  }

  async begin(): Promise<void> {
    const { name: topic, writer } = this.topic;
    const { bootstrapServers } = this.watch.cluster;
    this.program = this.launch({ bootstrapServers, topic }, (value) => writer.claim(value));
    await this.untilClaims(1, FIRST_LINE_MS);
  }

  async produce({ count, awaited }: ProduceArgs): Promise<string> {
    const before = this.claims;
    if (awaited) await this.untilClaims(before + count, PRODUCE_MS);
    return `the command has counted ${this.claims} records as delivered`;
  }

  traffic(): undefined {}

  adapt(condition: Condition): Condition {
    return forProgram(condition);
  }

  async finish(): Promise<void> {
    if (this.claims > 0) await this.untilClaims(this.claims + 1, PRODUCE_MS);
    this.topic.writer.endSilence();
    await this.close();
  }

  async close(): Promise<void> {
    this.stopped ??= { earlyEnding: this.program?.ending };
    await this.program?.stop();
  }

  private get claims(): number {
    return this.topic.writer.ledger.count("acked");
  }

  private async untilClaims(count: number, timeoutMs: number): Promise<void> {
    await this.watch.until(() => (this.claims >= count || this.program?.ending ? undefined : "silent"), timeoutMs);
  }
}
