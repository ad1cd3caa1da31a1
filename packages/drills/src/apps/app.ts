import { isWhole } from "@tidemark/cluster";
import { counted } from "@tidemark/metadata";
import type { AppSpec, Condition } from "../language/schema.ts";
import type { Tokens } from "../load/tokens.ts";
import type { Commits } from "../runner/commits.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { TopicUnderTest } from "../runner/topic-under-test.ts";
import type { Interruption } from "./app-causes.ts";
import { AppGroup } from "./app-group.ts";
import type { AppLauncher } from "./app-process.ts";
import { AppRecords } from "./app-records.ts";
import { judgeApp, outputsPerInput, unhandled, type AppEvidence, type AppVerdict } from "./app-verdict.ts";
import { Instance } from "./instance.ts";

/** An app that exits this often in a row on a healthy cluster, and gets nowhere, is given up. */
const MAX_VAIN_STARTS = 4;
const SHOWN_LINES = 15;

export interface AppReport extends AppVerdict, Pick<AppSpec, "reads" | "writes"> {
  readonly group: string | null;
  /** How often it exited unasked, and was started again. */
  readonly restarts: number;
  /** How often the lab removed a dead or paused member, in place of waiting for its session to end. */
  readonly shortenedWaits: number;
  /** The last lines that it printed. */
  readonly lastOutput: string;
}

export interface AppWorld {
  readonly watch: DrillWatch;
  readonly commits: Commits;
  readonly tokens: Tokens;
  readonly launch: AppLauncher;
}

/** A user's service: its processes, its group, and its records. */
export class App {
  readonly instances: readonly Instance[];
  readonly group: AppGroup;
  readonly records: AppRecords;
  readonly interruptions: Interruption[] = [];
  /** Why it cannot be judged, if so. */
  problem: string | undefined;
  private restarts = 0;
  private vainStarts = { count: 0, handled: 0 };
  private lastToEnd: Instance | undefined;

  constructor(
    private readonly world: AppWorld,
    readonly name: string,
    readonly spec: AppSpec,
    readonly topic: TopicUnderTest,
  ) {
    const { watch, tokens, launch } = world;
    const { run, reads, writes = "", instances = 1, env = {} } = spec;
    this.records = new AppRecords(watch, spec, tokens);
    this.instances = Array.from({ length: instances }, (_, index) => {
      const own = {
        KAFKA_BOOTSTRAP_SERVERS: watch.cluster.bootstrapServers,
        KAFKA_TOPIC: reads,
        KAFKA_OUTPUT_TOPIC: writes,
        KAFKA_GROUP_ID: name,
        TIDEMARK_INSTANCE: String(index),
        ...Object.fromEntries(Object.entries(env).map(([key, value]) => [key, String(value)])),
      };
      return new Instance(
        instances > 1 ? `${name}/${index}` : name,
        { run, env: own },
        { launch, clock: watch.cluster.env.clock },
        {
          onLines: (lines, from) => this.records.print(lines, from),
          onExit: (instance, ending) => this.exited(instance, ending),
          onFlood: (instance, limit) =>
            this.giveUp(`${instance.name} printed more than ${limit}. Let it log less.`, instance),
        },
      );
    });
    this.group = new AppGroup(watch, this.instances);
  }

  get evidence(): AppEvidence {
    const { watch, commits } = this.world;
    const { spec, records, interruptions, group } = this;
    return {
      ...records.snapshot(),
      spec,
      interruptions,
      appended: records.appended,
      group: group.id,
      writes: spec.writes,
      commits: commits.in(spec.reads).filter((commit) => commit.group === group.id),
      events: watch.events,
      startedAt: watch.startedAt,
    };
  }

  get handled(): number {
    const { inputs } = this.records.snapshot();
    const needed = outputsPerInput(this.spec, inputs);
    return inputs.filter(({ outputs }) => outputs.length >= needed).length;
  }

  get committed(): number {
    return [...this.world.commits.offsets(this.group.id, this.spec.reads).values()].reduce((a, b) => a + b, 0);
  }

  /** `newOutputs` counts from `lastActionAt`. */
  async obstacle(condition: Condition, lastActionAt: number): Promise<string | undefined> {
    const { handled = 0, missed = 0, newOutputs, members, partition } = condition;
    const { name, group } = this;
    if (this.handled < handled) return `${name} has handled ${counted(this.handled, "record")}${this.silence()}`;
    if (missed > 0 && unhandled(this.evidence).missed.length < missed) {
      return `${name} has committed past ${counted(unhandled(this.evidence).missed.length, "record")} without an output`;
    }
    if (newOutputs !== undefined) {
      const { inputs } = this.records.snapshot();
      const fresh = inputs.filter(({ outputs }) => outputs.some(({ seenAt }) => seenAt > lastActionAt));
      for (const one of partition === "all" ? this.topic.partitions.map((state) => state.partition) : [partition]) {
        const { length } = fresh.filter((input) => input.partition === (one ?? input.partition));
        const where = one === undefined ? "" : ` of partition ${one}`;
        if (length < newOutputs)
          return `${name} has since handled ${counted(length, "record")}${where}${this.silence()}`;
      }
    }
    if (members !== undefined && !(group.isSettled && group.size === members)) {
      return `the group of ${name} has ${counted(group.size, "member")}${group.isSettled ? "" : ", and is not stable"}`;
    }
    return this.world.commits.obstacle(group.id, this.topic, condition);
  }

  giveUp(problem: string, culprit?: Instance): void {
    this.problem ??= problem;
    this.lastToEnd = culprit ?? this.lastToEnd;
    for (const instance of this.instances) void instance.end(0);
  }

  report(stored?: ReadonlySet<string>): AppReport {
    const { lastOutput } = this.lastToEnd ?? this.instances[0]!;
    return {
      reads: this.spec.reads,
      writes: this.spec.writes,
      group: this.group.id ?? null,
      ...judgeApp({ ...this.evidence, stored }),
      restarts: this.restarts,
      shortenedWaits: this.group.removed,
      lastOutput: lastOutput.trimEnd().split(/\r?\n/).slice(-SHOWN_LINES).join("\n"),
    };
  }

  /** What to look for, if no output has held a token yet. */
  private silence(): string {
    const { records, spec } = this;
    if (records.snapshot().outputs.length > 0) return "";
    const where = spec.writes ?? "standard output";
    if (records.strayOutputs > 0) {
      const strays = counted(records.strayOutputs, spec.writes ? "record" : "line");
      return `: it wrote ${strays} to ${where}, and none holds an input's token. An output must keep what {id} became`;
    }
    const guess = this.committed > 0 ? "though it has committed" : "and has not committed";
    return `: it has written nothing to ${where}, ${guess}. It may hang, reject the value${spec.writes ? ", or write to another topic" : ", or buffer its output"}`;
  }

  private exited(instance: Instance, ending: string): boolean {
    const { watch } = this.world;
    const { handled, records, spec } = this;
    const time = watch.cluster.env.clock.now();
    this.lastToEnd = instance;
    this.interruptions.push({ instance: instance.name, how: "exited", time, until: time });
    const earlier = handled === this.vainStarts.handled ? this.vainStarts.count : 0;
    this.vainStarts = { handled, count: isWhole(watch.cluster) ? earlier + 1 : 0 };
    if (/status 12[67]$|^could not/.test(ending)) {
      this.giveUp(`${instance.name} did not start: ${JSON.stringify(spec.run)} ${ending}. Check the command.`);
    } else if (this.vainStarts.count >= MAX_VAIN_STARTS) {
      const exits = `${instance.name} ${ending}, ${MAX_VAIN_STARTS} times in a row`;
      this.giveUp(
        records.snapshot().inputs.length === 0
          ? `${exits}, before it was given any record. It must keep running until it gets SIGTERM.`
          : `${exits}, once ${spec.reads} had records. It may fail on their value: ${this.topic.writer.valueOf(0)}`,
      );
    }
    if (this.problem) return false;
    this.restarts++;
    watch.note(`${instance.name} ${ending} unasked, and is started again`);
    return true;
  }
}
