import { isWhole } from "@tidemark/cluster";
import type { EventOf } from "@tidemark/metadata";
import type { GroupProtocol } from "@tidemark/protocol";
import { ExternalSystems } from "../dependencies/external-systems.ts";
import type { Destination } from "../destinations/destination.ts";
import { PrintedLines } from "../destinations/printed-lines.ts";
import { destinationsOf, instanceCount, listed, PRINTED_LINES, type AppSpec } from "../language/app-spec.ts";
import { isOwnGroup } from "../language/step.ts";
import type { TopicUnderTest } from "../topics/topic-under-test.ts";
import { clientOf, type Client } from "./verdict/advice.ts";
import type { AppContext } from "./app-context.ts";
import { AppGroup } from "./app-group.ts";
import { commitPast, destinationsLacking, expectedOutputsOf } from "./verdict/app-history.ts";
import type { AppHistory, Interruption, SideInput } from "./verdict/app-history.ts";
import { neverStarted } from "./app-host.ts";
import { AppRecords, type Input } from "./app-records.ts";
import { describeLogin, describeMixing, isMixing, loginIn, ON_STDERR } from "./app-problems.ts";
import { judgeApp, type AppVerdict } from "./verdict/app-verdict.ts";
import { Instance } from "./instance.ts";

/** The drill gives up on an app that exits this often in a row, on a healthy cluster, without handling a record. */
const MAX_FRUITLESS_STARTS = 4;
/** During a fault a restart waits this long. An app that exits at each failed write would otherwise restart nonstop. */
const RESTART_IN_FAULT_MS = 2000;
/** A restart waits this long for another instance to join, so that their members can be told apart. */
const RESTART_IN_TURN_MS = 10_000;
/** How long after its commit a record's line may still be on its way to standard output. */
const LATE_LINE_MS = 2000;
const SHOWN_LINES = 15;

export interface AppReport extends AppVerdict, Pick<AppSpec, "reads" | "writes"> {
  readonly group: string | null;
  /** Null for an app that assigns itself partitions. */
  readonly groupProtocol: GroupProtocol | null;
  readonly client: Client | null;
  /** How often an instance exited by itself, and was started again. */
  readonly restarts: number;
  /** How often the drill removed a dead or paused member, instead of waiting for its session to end. */
  readonly shortenedWaits: number;
  /** The last lines that the app printed. */
  readonly lastOutput: string;
}

/** A user's service: its processes, its groups, and its records. */
export class App {
  readonly instances: readonly Instance[];
  /**
   * The app's consumer groups. The first reads its input, and any others read its own topics, such as one for retries.
   */
  readonly groups: [AppGroup, ...AppGroup[]];
  readonly records: AppRecords;
  readonly externalSystems: ExternalSystems;
  readonly interruptions: Interruption[] = [];
  /** Why the app cannot be judged, once the drill has given up on it. */
  problem: string | undefined;
  /** The tokens that the input topic still holds at the end of the drill. */
  stored: ReadonlySet<string> | undefined;
  private readonly printed: PrintedLines;
  private readonly answers = new Map<string, EventOf<"write-answered">[]>();
  /** The tokens that the app has printed to standard error before its first output on standard output. */
  private readonly onStderr = new Set<string>();
  /** The times at which an instance exited by itself, and was started again. */
  private readonly restarts: number[] = [];
  private readonly groupsSeen = new Set<string>();
  private eventsRead = 0;
  private fruitlessStarts = { count: 0, handled: 0 };
  private lastToEnd: Instance | undefined;

  /** `otherAppsTopics` is undefined if this is the drill's only app. */
  constructor(
    readonly context: AppContext,
    readonly name: string,
    readonly spec: AppSpec,
    readonly topic: TopicUnderTest,
    private readonly otherAppsTopics: readonly string[] | undefined,
  ) {
    this.externalSystems = new ExternalSystems(context, spec, {
      isExcused: () => this.instances.some(({ run }) => run.state === "paused"),
      giveUp: (problem) => this.giveUp(problem),
    });
    this.printed = new PrintedLines(context.watch.cluster.env.clock, context.tokens);
    const { stores, apis } = this.externalSystems;
    const others = new Map<string, Destination>([...stores, ...apis, [PRINTED_LINES, this.printed]]);
    this.records = new AppRecords(context, spec, otherAppsTopics ?? [], others);
    this.instances = Array.from({ length: instanceCount(spec) }, (_, index) => this.newInstance(index));
    this.groups = [new AppGroup(context.watch, this.instances)];
  }

  get group(): AppGroup {
    return this.groups[0];
  }

  /** The instances that run from the start, which are all but the spares. */
  get regularInstances(): readonly Instance[] {
    return this.instances.slice(0, this.spec.instances ?? 1);
  }

  /** When the longest-running instance was started. Infinity if no instance runs. */
  get oldestStart(): number {
    return Math.min(...this.instances.filter(({ run }) => run.state !== "down").map(({ run }) => run.startedAt));
  }

  get history(): AppHistory {
    const { spec, records, interruptions, group, answers, stored, sideInputs, readAt } = this;
    const { events, startedAt } = this.context.watch;
    const [{ inputs }, commits] = [records, this.context.commits.of(group.id, spec.reads)];
    const failures = this.externalSystems.dependencies.flatMap((one) => one.failures).sort((a, b) => a.time - b.time);
    const droppedCalls = new Map([...this.externalSystems.apis].map(([name, { dropped }]) => [name, dropped]));
    const seen = { inputs, interruptions, answers, stored, sideInputs, commits, events, droppedCalls, failures };
    return { ...seen, spec, group: group.id, startedAt, readAt };
  }

  /**
   * The time up to which all of the app's outputs are known. It lags behind now if the app has a store, which is read
   * less often than the topics.
   */
  get readAt(): number {
    return Math.min(this.now(), ...[...this.externalSystems.stores.values()].map(({ readAt }) => readAt));
  }

  get handled(): number {
    const { history } = this;
    const expected = expectedOutputsOf(history);
    return history.inputs.filter((input) => destinationsLacking(expected, input).length === 0).length;
  }

  /** When the app last wrote anything for an input. */
  get lastOutputAt(): number {
    const outputs = this.records.inputs.flatMap((input) => [...input.outputs.values()].flat());
    return outputs.reduce((latest, { seenAt }) => Math.max(latest, seenAt), 0);
  }

  /** Reads what is new in the app's groups and topics. `taken` are the groups of all the drill's apps. */
  async look(taken: readonly (string | undefined)[]): Promise<void> {
    const { commits } = this.context;
    const isFree = (id: string): boolean => !taken.includes(id) && !isOwnGroup(id);
    this.group.id ??= commits.all.find(({ group, topic }) => topic === this.spec.reads && isFree(group))?.group;
    await Promise.all([...this.groups.map((group) => group.look()), this.records.catchUp()]);
    this.readEvents();
    for (const { group } of commits.all) this.groupsSeen.add(group);
    // With several apps, nothing tells which app a further group belongs to, so only a lone app adopts such groups.
    for (const id of this.otherAppsTopics || this.group.id === undefined ? [] : this.groupsSeen) {
      if (isOwnGroup(id) || this.groups.some((group) => group.id === id)) continue;
      this.groups.push(new AppGroup(this.context.watch, this.instances, id));
    }
    this.checkStderr();
  }

  readEvents(): void {
    const { events } = this.context.watch;
    for (const event of events.slice(this.eventsRead)) {
      const login = loginIn(event);
      if (login && this.lastOutputAt === 0)
        this.giveUp(describeLogin(this.otherAppsTopics ? "An app" : this.name, login));
      if (isMixing(event)) this.giveUp(describeMixing(this.otherAppsTopics ? "An app" : this.name));
      if (event.kind === "group-settled") this.groupsSeen.add(event.group);
      if (event.kind !== "write-answered") continue;
      for (const token of this.context.tokens.in(event.tokens.join()))
        if (!this.answers.get(token)?.push(event)) this.answers.set(token, [event]);
    }
    this.eventsRead = events.length;
  }

  async removeMembers(...states: ("down" | "paused")[]): Promise<void> {
    for (const group of this.groups) await group.removeMembers(states);
  }

  /** Stops the app for good. The report shows the first problem, and the last lines that `culprit` printed. */
  giveUp(problem: string, culprit?: Instance): void {
    this.problem ??= problem;
    this.lastToEnd = culprit ?? this.lastToEnd;
    for (const instance of this.instances) void instance.end(0);
    for (const store of this.externalSystems.stores.values()) store.close();
  }

  /** Judges the records that the app was given between two times, and counts the restarts in that period. */
  report(from = 0, to = Infinity): AppReport {
    const { lastOutput } = this.lastToEnd ?? this.instances[0]!;
    const isWithin = (time: number): boolean => time >= from && time < to;
    const client = clientOf(this.otherAppsTopics ? [] : this.context.watch.events, this.group.protocol);
    return {
      reads: this.spec.reads,
      writes: this.spec.writes,
      group: this.group.id ?? null,
      groupProtocol: this.group.type ?? null,
      client: client ?? null,
      ...judgeApp(this.history, client, ({ seenAt }) => isWithin(seenAt)),
      restarts: this.restarts.filter(isWithin).length,
      shortenedWaits: this.groups.flatMap(({ removals }) => removals).filter(isWithin).length,
      lastOutput: lastOutput.trimEnd().split(/\r?\n/).slice(-SHOWN_LINES).join("\n"),
    };
  }

  private get sideInputs(): SideInput[] {
    const { commits } = this.context;
    return this.groups.flatMap(({ id, topics }) =>
      [...this.records.topics.keys()]
        .map((topic) => ({ topic, committed: commits.offsets(id, topic) }))
        .filter(({ topic, committed }) => topics.has(topic) || committed.size > 0),
    );
  }

  private newInstance(index: number): Instance {
    const { watch, commands, tokens } = this.context;
    const { name, spec } = this;
    const env = {
      KAFKA_BOOTSTRAP_SERVERS: watch.cluster.bootstrapServers,
      KAFKA_TOPIC: spec.reads,
      KAFKA_OUTPUT_TOPIC: listed(spec.writes)[0] ?? "",
      KAFKA_GROUP_ID: name,
      TIDEMARK_INSTANCE: String(index),
    };
    const count = instanceCount(spec);
    return new Instance(
      count > 1 ? `${name}/${index}` : name,
      () => ({ run: spec.run, env: { ...env, ...this.externalSystems.appEnv } }),
      { commands, clock: watch.cluster.env.clock },
      {
        onLines: this.prints ? (lines, run) => this.printed.take(lines, run.number * count + index) : undefined,
        onStderr: (text) => {
          if (this.awaitsFirstLine) for (const token of tokens.in(text)) this.onStderr.add(token);
        },
        onExit: (instance, ending) => this.exited(instance, ending),
        mayRestart: (downMs) =>
          (downMs >= RESTART_IN_FAULT_MS || isWhole(watch.cluster)) &&
          (downMs >= RESTART_IN_TURN_MS || !this.instances.some(({ run }) => this.group.awaits(run))),
        onFlood: (instance, limit) =>
          this.giveUp(`${instance.name} printed more than ${limit}. Let it log less.`, instance),
      },
    );
  }

  private get prints(): boolean {
    return destinationsOf(this.spec).includes(PRINTED_LINES);
  }

  private get awaitsFirstLine(): boolean {
    return this.prints && this.printed.outputs.length === 0;
  }

  /** Gives up on an app that has long committed a record, and has printed its token only to standard error. */
  private checkStderr(): void {
    if (!this.awaitsFirstLine || this.onStderr.size === 0) return;
    const { history } = this;
    const isLongDone = (input: Input): boolean =>
      this.now() - (commitPast(history, input)?.time ?? Infinity) > LATE_LINE_MS;
    if (history.inputs.some((input) => this.onStderr.has(input.token) && isLongDone(input))) {
      this.giveUp(`${this.name} ${ON_STDERR}.`);
    }
  }

  /** Handles an exit that no step asked for. Returns whether the instance is to be started again. */
  private exited(instance: Instance, ending: string): boolean {
    const { watch } = this.context;
    const { handled, records, spec } = this;
    const time = this.now();
    this.readEvents();
    this.lastToEnd = instance;
    this.interruptions.push({ instance: instance.name, how: "exited", time, until: time });
    const earlier = handled === this.fruitlessStarts.handled ? this.fruitlessStarts.count : 0;
    this.fruitlessStarts = { handled, count: isWhole(watch.cluster) ? earlier + 1 : 0 };
    if (neverStarted(ending)) {
      this.giveUp(
        `${instance.name} did not start: ${JSON.stringify(this.context.commands.hide(spec.run))} ${ending}. Check the command.`,
      );
    } else if (this.fruitlessStarts.count >= MAX_FRUITLESS_STARTS) {
      const exits = `${instance.name} ${ending}, ${MAX_FRUITLESS_STARTS} times in a row`;
      this.giveUp(
        records.inputs.length === 0
          ? `${exits}, before it was given any record. It must keep running until it gets SIGTERM.`
          : `${exits}, once ${spec.reads} had records. It may fail on their value: ${this.topic.writer.valueOf(0)}`,
      );
    }
    if (this.problem) return false;
    this.restarts.push(time);
    watch.note(`${instance.name} ${ending} unasked, and is started again`);
    return true;
  }

  private now(): number {
    return this.context.watch.cluster.env.clock.now();
  }
}
