import type { Admin } from "@tidemark/client";
import { ExternalWriter, judgeTransactions, type AuditedWriter } from "@tidemark/ledger";
import { checkSettings, topicConfigs } from "@tidemark/metadata";
import type { Commands } from "../apps/commands.ts";
import type { Drill, TopicSpec } from "../language/schema.ts";
import { assignmentsOf, topicsOf } from "../language/settings.ts";
import { OwnLoad, type Load } from "./load.ts";
import { CommandRecords } from "./command-records.ts";
import { NumberedWriter } from "./numbered-writer.ts";
import { Producers } from "./producers.ts";
import { ProgramLoad, type ProgramLauncher } from "./program-load.ts";
import { PLAIN_NUMBERS, templateFormat, type RecordFormat, type TemplateFormat } from "./record-format.ts";
import { Tokens } from "./tokens.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { Expectation } from "../report/expectations.ts";
import { combineVerdicts, type DrillVerdict } from "../report/drill-verdict.ts";
import { TopicUnderTest } from "../topics/topic-under-test.ts";

/** One drill's topics, and what writes to them. Drills that run together have a workload each. */
export class Workload {
  /** One load for each topic, in the file's order. */
  readonly loads: Load[] = [];
  readonly tokens: Tokens;
  /** The results of the drill's `expect` steps so far. */
  readonly expectations: Expectation[] = [];
  readonly producers: Producers;
  /** Each topic's templates, by the topic's index. A topic whose values are plain numbers has none. */
  private readonly templates: TemplateFormat[] = [];

  constructor(
    private readonly watch: DrillWatch,
    readonly drill: Drill,
  ) {
    this.tokens = new Tokens(watch.cluster.env);
    this.producers = new Producers(watch.cluster, drill);
  }

  /** Creates each topic and its load. If the user gives a `program`, that program writes to the first topic. */
  async createTopics(admin: Admin, program: ProgramLauncher | undefined, commands: Commands): Promise<void> {
    const { watch, drill } = this;
    const { clock } = watch.cluster.env;
    for (const [index, spec] of topicsOf(drill).entries()) {
      const [{ name }, assignment] = [spec, assignmentsOf(drill, spec)];
      await admin.createTopic(name, { assignment, config: checkSettings(topicConfigs, spec.config ?? {}) });
      const topicOf = <W extends AuditedWriter>(writer: W): TopicUnderTest<W> =>
        new TopicUnderTest(watch, name, assignment.length, writer);
      const format = this.formatOf(spec, index, commands);
      const commandRecords = format instanceof CommandRecords ? format : undefined;
      await commandRecords?.reserve(0);
      const options = { topic: name, format, partitions: () => load.topic.partitionCount };
      const load: Load =
        program && index === 0
          ? new ProgramLoad(watch, topicOf(new ExternalWriter(clock)), program)
          : new OwnLoad(watch, topicOf(new NumberedWriter(clock, this.producers, options)), commandRecords);
      this.loads.push(load);
    }
  }

  /** Returns which of its topic's `value` templates the record with this token was made from. */
  kindOf(token: string): number {
    const { topic, id } = this.tokens.numbersIn(token);
    return this.templates[topic]?.kindOf(id) ?? 0;
  }

  /** Fills in a fault's `containing`, where `{id}` means the token of the first topic's next record of each kind. */
  textsOf(containing: string | readonly string[]): string[] {
    const next = this.templates[0]?.nextTokens(this.loads[0]!.topic.writer.ledger.size) ?? ["{id}"];
    return [...new Set([containing].flat().flatMap((text) => next.map((token) => text.replace("{id}", token))))];
  }

  async judge(): Promise<DrillVerdict> {
    const verdicts = [];
    for (const { topic } of this.loads) verdicts.push([topic.name, await topic.audit()] as const);
    const verdict = this.withTransactions(combineVerdicts(verdicts));
    const usesAcksZero = this.producers.all.some(({ acks }) => acks === "0");
    if (!usesAcksZero || !this.loads.some((load) => load instanceof OwnLoad && load.flowing)) return verdict;
    return {
      ...verdict,
      doubts: [...verdict.doubts, "With acks=0, records that are still on their way cannot be told from lost ones."],
    };
  }

  async close(): Promise<void> {
    await Promise.all([...this.loads.map((load) => load.close()), this.producers.close()]);
    for (const { topic } of this.loads) topic.ledger.close();
  }

  private formatOf(spec: TopicSpec, index: number, commands: Commands): RecordFormat {
    const { drill, tokens } = this;
    if ((spec.key ?? spec.value ?? spec.headers ?? drill.apps) === undefined) return PLAIN_NUMBERS;
    const repeatsKeys = Object.values(drill.apps ?? {}).some(({ reads, ordered }) => ordered && reads === spec.name);
    const partitions = assignmentsOf(drill, spec).length;
    const options = { index, partitions, repeatsKeys, tokens, clock: this.watch.cluster.env.clock };
    const template = (this.templates[index] = templateFormat(spec, options));
    return spec.inputs === undefined ? template : new CommandRecords(template, spec.inputs, commands, options);
  }

  private withTransactions(verdict: DrillVerdict): DrillVerdict {
    const { all, ids, isOver } = this.producers.transactions;
    if (ids.length === 0) return verdict;
    const topics = this.loads.map(({ topic: { name, writer, ledger } }) => ({
      topic: name,
      writer,
      evidence: ledger.evidence(this.watch.events, { group: ledger.groupReads }),
    }));
    const { counts, runs } = judgeTransactions(all, topics, { isOver, events: this.watch.events });
    return { ...verdict, ledger: { ...verdict.ledger, ...counts }, transactionRuns: runs };
  }
}
