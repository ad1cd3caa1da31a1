import { MAX_AT_MS, runDrill, splitStep, timeOf } from "@tidemark/drills";
import type { Drill, DrillReport, NumberedWriter, RunningDrill, Step } from "@tidemark/drills";
import { MetadataImage, type Acks } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { Simulation, START_OF_TIME, Wiretap, type SimulatedCluster } from "@tidemark/simulator";
import { eventInChinese } from "../chinese/events.ts";
import { addUp, followLeaders } from "../ledger/ledger-so-far.ts";
import { describeAnswer, waitingAnswer } from "../ledger/produce-answer.ts";
import type { LastWrite, LedgerView } from "../model.ts";
import { ClusterView } from "../sampling/cluster-view.ts";
import type { Moment } from "../sampling/moment.ts";
import { MessageLog } from "./messages/message-log.ts";

/** The default seed of `tidemark drill --simulate`, so that a saved sandbox runs the same there. */
export const SEED = 1;
const SAMPLE_MS = 200;
/** A tolerance in microseconds. Without it, rounding up a time that is already rounded could move it. */
const ROUNDING_ERROR = 1e-4;

/** Rounds up to a whole microsecond. Steps need that precision, since a message takes only a few hundred. */
const roundUp = (ms: number): number => Math.ceil(ms * 1000 - ROUNDING_ERROR) / 1000;

/**
 * One run of a drill in the simulator, which moves only when it is told to, and takes more steps as it goes. Nothing
 * here sends a request or draws a random number, so the run is the one that `tidemark drill --simulate` would make.
 */
export class Session {
  readonly messages: MessageLog;
  /** The drill's steps, and those added since. */
  readonly steps: Step[];
  /** Milliseconds since the first step could begin. Everything that is due by then has happened. */
  atMs = 0;
  view!: ClusterView;
  report: DrillReport | undefined;
  /** What the producer said of the last record that was added as a step. */
  answer: LastWrite | undefined;
  private readonly world = new Simulation(SEED, (error) => (this.failure ??= { error }));
  private failure: { error: unknown } | undefined;
  private cluster: SimulatedCluster | undefined;
  private running: RunningDrill | undefined;
  private close: (() => void) | undefined;
  /** When each of the drill's own steps began, and how many have ended, in the order of the file. */
  private readonly progress = { begunAt: [] as number[], ended: 0 };

  private constructor(readonly drill: Drill) {
    const { world, progress } = this;
    const noMetadata = new MetadataImage();
    this.steps = [...drill.steps];
    this.messages = new MessageLog({ now: () => this.exactMs(), image: () => this.cluster?.store.image ?? noMetadata });
    world.wiretap = new Wiretap(this.messages);
    world.scheduler.afterStep.add(this.messages.endStep);
    runDrill(world.startCluster, drill, {
      onStart: ({ cluster }) => this.watch(cluster as SimulatedCluster),
      keepOpen: (running) => {
        this.messages.clear();
        return new Promise((close) => ([this.running, this.close] = [running, close]));
      },
      beforeStep: ({ index }) => {
        progress.begunAt[index] = this.exactMs();
      },
      afterStep: ({ index }) => {
        progress.ended = index + 1;
      },
      onEnd: async () => {
        await this.view.watcher.sample();
        this.view.watcher.close();
      },
    }).then((report) => (this.report = report), world.env.halt);
  }

  /** Starts the cluster, and stops where the first step may begin. */
  static async start(drill: Drill): Promise<Session> {
    const session = new Session(drill);
    await session.run(() => session.running !== undefined);
    await session.runTo(0);
    return session;
  }

  get startedAt(): number {
    return START_OF_TIME + this.running!.timed.origin;
  }

  /** Whether steps can still be added. That ends when the drill is healed and counted, or when a step fails. */
  get isOpen(): boolean {
    return this.close !== undefined && !this.running!.timed.isCancelled;
  }

  get hasTraffic(): boolean {
    return this.running!.loads.some(({ flowing }) => flowing);
  }

  /**
   * Whether all the drill's steps have begun, or are done. "begun" ignores timed steps, since the clock starts those.
   */
  haveItsSteps(reached: "begun" | "done"): boolean {
    const { progress, drill } = this;
    if (reached === "done") return progress.ended === drill.steps.length;
    return drill.steps.findLastIndex((step) => timeOf(step) === undefined) < progress.begunAt.length;
  }

  /** The steps that have begun by now, or by the earlier time `byMs`. */
  stepsBegun(byMs = Infinity): Step[] {
    return this.steps.filter((step, index) => {
      const [time, begunAt] = [timeOf(step), this.progress.begunAt[index]];
      return time === undefined ? begunAt !== undefined && begunAt <= byMs : time <= Math.min(byMs, this.atMs);
    });
  }

  /** Lets time pass until `ms`. It stops sooner once `isEnough` returns true, which is asked after each event. */
  async runTo(ms: number, isEnough: () => boolean = () => false): Promise<void> {
    const { scheduler } = this.world;
    const { origin } = this.running!.timed;
    let goal = Math.max(this.atMs, Math.min(roundUp(ms), MAX_AT_MS));
    let isCutShort = false;
    await this.run(() => {
      if (!isCutShort && (isCutShort = isEnough() || !this.isOpen)) {
        const here = roundUp(scheduler.now - origin);
        goal = Math.max(this.atMs, Math.min(goal, origin + here < scheduler.now ? roundUp(here + 0.0005) : here));
      }
      return scheduler.nextAt > origin + goal;
    });
    scheduler.now = origin + (this.atMs = goal);
  }

  /** Does a step now. The caller has checked it, and no step lies ahead. */
  async add(action: Exclude<Step, string>): Promise<void> {
    const step = { at: this.atMs, ...action };
    void this.running!.timed.add(step, this.steps.push(step));
    await this.runTo(this.atMs);
  }

  /** Call this before adding a `produce`, to hear the answer to its record. */
  awaitAnswer(to: TopicPartition, acks: Acks): void {
    const { writer } = this.running!.loads.find((load) => load.topic.name === to.topic)!.topic;
    const [wanted, sentAt, partition] = [writer.ledger.size, this.atMs, partitionName(to)];
    const waiting = (this.answer = { ...waitingAnswer(acks), partition });
    (writer as NumberedWriter).onAnswer = (id, answer) => {
      if (id !== wanted || this.answer !== waiting) return;
      this.answer = { ...describeAnswer(answer, acks, this.exactMs() - sentAt), partition };
    };
  }

  /** Ends the drill now: heals everything, and counts. */
  async finish(): Promise<DrillReport> {
    if (this.isOpen) void this.running!.timed.add({ at: this.atMs }, this.steps.length + 1);
    this.close?.();
    this.close = undefined;
    await this.run(() => false);
    return this.report!;
  }

  /** The counts as far as they can be known now. Call it after a sample. */
  ledgerSoFar(): LedgerView {
    const { loads, watch } = this.running!;
    this.follow(this.view.latest!);
    const accounts = loads.map(({ topic: { name, ledger, writer } }) => ({
      topic: name,
      waiting: writer.ledger.count("pending"),
      result: ledger.result(watch.events),
    }));
    const readTwice = loads.reduce((sum, { topic }) => sum + (topic.ledger.groupReads?.repeats.length ?? 0), 0);
    return { ...addUp(accounts), readTwice };
  }

  /** Starts sampling. The first sample is taken before the first step, because that step may kill the controller. */
  private async watch(cluster: SimulatedCluster): Promise<void> {
    this.cluster = cluster;
    cluster.onEvent((event) => this.messages.hear(event));
    const options = {
      intervalMs: () => SAMPLE_MS,
      exactTime: () => START_OF_TIME + this.world.scheduler.now,
      readMetadata: async () => cluster.store.image,
      inChinese: eventInChinese,
      onMoment: (moment: Moment, isEventful: boolean) => isEventful && this.follow(moment),
    };
    this.view = new ClusterView(cluster, options, cluster.events);
    await this.view.watcher.sample();
  }

  private follow(moment: Moment): void {
    // The drill does its own count at its end, and before it deletes a topic. Its ledgers must then be left alone.
    const isDeleting = this.drill.steps
      .slice(this.progress.ended)
      .some((step) => splitStep(step)[0] === "delete-topic");
    if (!this.isOpen || isDeleting) return;
    for (const { topic } of this.running!.loads) {
      followLeaders(topic.ledger, moment, ({ state }) => state.topic === topic.name);
    }
  }

  private exactMs(): number {
    return this.world.scheduler.now - (this.running?.timed.origin ?? 0);
  }

  private async run(isDone: () => boolean): Promise<void> {
    await this.world.scheduler.run(() => this.failure !== undefined || this.report !== undefined || isDone(), Infinity);
    if (this.failure) throw this.failure.error;
  }
}
