import { findRemedies, formatDrill, MAX_AT_MS, producerNames, splitStep, timeOf, topicsOf } from "@tidemark/drills";
import { transactionalProducers, withSettings, type Drill, type DrillReport, type Step } from "@tidemark/drills";
import type { SettingsInit } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { replayer } from "@tidemark/simulator";
import type { Focus, RecordToWrite } from "../model.ts";
import { endingOf, remediesOf } from "../story/ending.ts";
import type { RemediesView } from "../story/model.ts";
import { settingsOf } from "../story/outline.ts";
import { readRequest } from "../story/requested-drill.ts";
import type { MessageFilter } from "./messages/message-log.ts";
import { INSTANT_MS, type SandboxEnding, type SandboxPast, type SandboxSource, type SandboxState } from "./model.ts";
import {
  acksOf,
  checkSandboxDrill,
  clientsAfter,
  forSandbox,
  producerWith,
  transactionalProducer,
} from "./sandbox-drill.ts";
import { SEED, Session } from "./session.ts";

/** `nextMessage` gives up after this much virtual time. */
const MESSAGE_WAIT_MS = 10_000;
const LISTED_MESSAGES = 60;

type UntimedStep = Exclude<Step, string>;

/**
 * A simulated cluster that the user plays with. All that they do becomes a timed step of a drill. Going back, or
 * changing a setting, runs the steps again from the start, which leads to the same moment because the simulator is
 * deterministic. Call one method at a time.
 */
export class Sandbox {
  focus: Focus = {};
  showsRoutine = false;
  private session!: Session;
  private remedies: RemediesView | undefined;
  private search = { aborted: false };

  private constructor(private readonly challenge: SandboxSource["challenge"]) {}

  /** Runs the drill to the end of its steps, and stops time there. */
  static async open(source: SandboxSource): Promise<Sandbox> {
    const sandbox = new Sandbox(source.challenge);
    await sandbox.load(source);
    return sandbox;
  }

  get atMs(): number {
    return this.session.atMs;
  }

  get canGoOn(): boolean {
    return this.session.isOpen && this.atMs < MAX_AT_MS;
  }

  /** What has been done so far, as a drill. Its last step lets time pass until now. */
  story(): Drill {
    const { drill, atMs } = this.session;
    return { ...drill, steps: [...this.session.stepsBegun(), { at: atMs }] };
  }

  /** The story as a drill's file, perhaps under other settings. */
  file(settings?: SettingsInit): string {
    return formatDrill(settings ? withSettings(this.story(), settings) : this.story());
  }

  /** Puts another drill in the place of this one. */
  async load(source: SandboxSource): Promise<void> {
    const drill = forSandbox(readRequest(source).drill, this.challenge);
    const last = drill.steps.at(-1);
    const endsWithTime = last !== undefined && splitStep(last)[0] === "at";
    if (endsWithTime) await this.replay({ ...drill, steps: drill.steps.slice(0, -1) }, timeOf(last)!, "begun");
    else await this.replay(drill, 0, "done");
  }

  /** Lets `ms` pass. With `stopsAtMessage` it stops early when a message arrives, and resolves with whether one did. */
  async run(ms: number, { stopsAtMessage = false, isEnough = (): boolean => false } = {}): Promise<boolean> {
    const { session } = this;
    if (!session.isOpen) return false;
    const filter = this.filter();
    let hasArrived = false;
    session.messages.onArrival = stopsAtMessage ? (passes) => (hasArrived ||= passes(filter)) : undefined;
    await session.runTo(session.atMs + ms, () => hasArrived || isEnough());
    if (!session.isOpen) await session.finish();
    return hasArrived;
  }

  nextMessage(): Promise<boolean> {
    return this.run(MESSAGE_WAIT_MS, { stopsAtMessage: true });
  }

  /** Goes back in time. The later steps will happen again, unless the user does something else first. */
  async goBackTo(ms: number): Promise<void> {
    const { drill, steps, atMs } = this.session;
    await this.replay({ ...drill, steps }, Math.max(0, Math.min(ms, atMs)));
  }

  /** Does a step now, and drops any steps that lay ahead. Pass a `drill` if the step needs a producer added to it. */
  async act(action: UntimedStep, drill = this.session.drill, before?: (session: Session) => void): Promise<void> {
    const steps = this.session.stepsBegun();
    checkSandboxDrill({ ...drill, steps: [...steps, { at: this.atMs, ...action }] }, this.challenge);
    await this.branch(drill);
    before?.(this.session);
    await this.session.add(action);
  }

  /** Writes one record. To write it inside an open transaction, name that transaction's `producer`. */
  async produce({ topic, partition, acks, value }: RecordToWrite, producer?: string): Promise<void> {
    const chosen = producer ? { drill: this.session.drill, producer } : producerWith(this.session.drill, acks);
    const { drill } = chosen;
    if (this.challenge && drill !== this.session.drill) {
      throw new BadInputError(`This challenge is played with acks=${acksOf(this.session.drill)}.`);
    }
    const hasSeveral = this.session.view.latest!.partitions.has(`${topic}-1`);
    const order = {
      ...(value !== "" && { value }),
      ...(hasSeveral && { partition }),
      ...this.place(drill, topic, chosen.producer),
    };
    const action = { produce: Object.keys(order).length > 0 ? { count: 1, ...order } : 1 };
    await this.act(action, drill, (session) =>
      session.awaitAnswer({ topic, partition }, acksOf(drill, chosen.producer)),
    );
  }

  configure(topic: string, name: string, value: string): Promise<void> {
    return this.act({ set: { [name]: value, ...this.place(this.session.drill, topic) } });
  }

  /** Starts or stops traffic of one record a second, like that of the live view's demo. */
  traffic(isOn: boolean, topic?: string): Promise<void> {
    if (!isOn) return this.act({ traffic: "stop" });
    const own = this.session.drill;
    const plain = producerNames(own).find((name) => !transactionalProducers(own).includes(name));
    const { drill, producer } = producerWith(own, acksOf(own, plain));
    return this.act({ traffic: { perSecond: 1, ...this.place(drill, topic, producer) } }, drill);
  }

  join(member: string, topic?: string): Promise<void> {
    const place = this.place(this.session.drill, topic);
    return this.act({ join: place.topic ? { member, ...place } : member });
  }

  /** The drill gains a transactional producer if it has none. */
  beginTransaction(): Promise<void> {
    const { drill, producer } = transactionalProducer(this.session.drill);
    return this.act({ begin: producer }, drill);
  }

  /** Runs the same steps under other settings, as `--set` gives them. */
  async changeSettings(settings: SettingsInit): Promise<void> {
    if (this.challenge) throw new BadInputError("A challenge is played under its own settings.");
    const { drill, atMs } = this.session;
    await this.replay(withSettings({ ...drill, steps: this.session.stepsBegun() }, settings), atMs, "begun");
  }

  /** Heals everything and counts, as a drill does at its end. */
  async count(): Promise<DrillReport> {
    if (this.session.report) return this.session.report;
    await this.branch(this.session.drill);
    return this.session.finish();
  }

  /** Unlike the other methods, this one may run while they do. It gives up once the story is run again. */
  async searchRemedies(): Promise<void> {
    const [{ report }, search] = [this.session, this.search];
    if (report?.remedySearch.outcome !== "not-run" || this.remedies) return;
    try {
      const tried = await findRemedies(this.story(), report, { replay: replayer(SEED, search) });
      if (!search.aborted) this.remedies = remediesOf(tried);
    } catch (error) {
      if (!search.aborted) throw error;
    }
  }

  pastAt(time: number, focus: Focus): SandboxPast {
    const { session } = this;
    const past = session.view.pastAt(time, focus);
    const atMs = Math.max(0, past.frame.time - session.startedAt);
    return { ...past, atMs, ...clientsAfter(session.drill, session.stepsBegun(atMs + INSTANT_MS / 4)) };
  }

  async state(): Promise<SandboxState> {
    const { session } = this;
    const { view, drill, atMs, startedAt, messages } = session;
    if (!session.report) await view.watcher.sample();
    const [shown, filter, story, ending] = [view.state(this.focus), this.filter(), this.story(), this.ending()];
    const ended = messages.latest(filter, LISTED_MESSAGES);
    const arrived = ended.findLast(({ fate, endedAt }) => fate === "arrived" && atMs - endedAt! < INSTANT_MS);
    return {
      ...shown,
      frame: {
        ...shown.frame,
        messages: ending ? [] : [...(arrived ? [arrived] : []), ...messages.onTheirWay(filter)],
      },
      ledger: ending?.ledger ?? session.ledgerSoFar(),
      traffic: session.hasTraffic,
      atMs,
      startedAt,
      story,
      settings: settingsOf(drill),
      acks: acksOf(drill),
      stepsAhead: session.steps.length - (story.steps.length - 1),
      messages: ended,
      ...clientsAfter(drill, story.steps),
      answer: session.answer,
      ending,
    };
  }

  private ending(): SandboxEnding | undefined {
    const { report } = this.session;
    if (report === undefined) return undefined;
    const isSearching = report.remedySearch.outcome === "not-run" && this.remedies === undefined;
    return { ...endingOf(report), ...this.remedies, passed: report.passed, accidents: report.problems, isSearching };
  }

  private filter(): MessageFilter {
    return { showsRoutine: this.showsRoutine, partition: this.session.view.shown(this.focus)[0] };
  }

  /** A step's `topic` and `producer` keys. Each is left out if it has its default value, to keep the drill short. */
  private place(drill: Drill, topic?: string, producer?: string): { topic?: string; producer?: string } {
    return {
      ...(topic !== undefined && topic !== topicsOf(drill)[0]!.name && { topic }),
      ...(producer !== undefined && producer !== producerNames(drill)[0] && { producer }),
    };
  }

  /** Prepares for a new step: the session must run `drill`, be open at this moment, and have no step ahead. */
  private async branch(drill: Drill): Promise<void> {
    const { session } = this;
    const steps = session.stepsBegun();
    if (drill === session.drill && session.isOpen && steps.length === session.steps.length) return;
    await this.replay({ ...drill, steps }, session.atMs);
    if (!this.session.isOpen) throw new BadInputError("A step has failed, which ends the drill. Go back to before it.");
  }

  /**
   * Replaces the session with one that has run `drill` for `ms`. With `stepsAre`, it runs on until all the steps are
   * begun or done. If that fails, the old session stays.
   */
  private async replay(drill: Drill, ms: number, stepsAre?: "begun" | "done"): Promise<void> {
    checkSandboxDrill(drill, this.challenge);
    const session = await Session.start(drill);
    await session.runTo(ms);
    if (stepsAre) await session.runTo(Math.max(0, ...drill.steps.map((step) => timeOf(step) ?? 0)));
    if (stepsAre) await session.runTo(MAX_AT_MS, () => session.haveItsSteps(stepsAre));
    await session.view.watcher.sample();
    if (!session.isOpen) await session.finish();
    this.search.aborted = true;
    [this.session, this.search, this.remedies] = [session, { aborted: false }, undefined];
  }
}
