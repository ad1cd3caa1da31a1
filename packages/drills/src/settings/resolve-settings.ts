// Decides which setting wins, for every command that runs drills. From the weakest to the strongest:
//   Kafka's defaults with tidemark's shorter timers, --config, the drill's cluster, a topic's own config, --set.
import {
  describeTooFewBrokers,
  kafkaDefaults,
  BASE_SETTINGS,
  PAIRED_TIMERS,
  withPairedTimeouts,
} from "@tidemark/cluster";
import { actingConfigs, checkSettings, describeInert, filterSettings, pickSettings } from "@tidemark/metadata";
import { producerConfigs, serverConfigs, type Settings, type SettingsInit } from "@tidemark/metadata";
import { checkDrill } from "../checks/check-drill.ts";
import type { Drill } from "../language/schema.ts";
import { assignmentsOf, brokerCount, DRILL_SETTINGS, topicsOf } from "../language/settings.ts";
import { settingList } from "../language/tell-step.ts";
import { withServerSettings, withSettings } from "./with-settings.ts";

/** The settings from the command line. They have been checked, and synonyms have been replaced by the main names. */
export interface GivenSettings {
  /** What `--config` holds. Undefined without that option. */
  readonly file?: Settings | undefined;
  readonly set: Settings;
}

/** Where a drill comes from. Only "file" is the user's own, and tidemark wrote the others. */
type DrillOrigin = "file" | "built-in" | "explore" | "matrix" | "grade";

export interface ResolvedDrill {
  /** The drill, with the given settings put into it. */
  readonly drill: Drill;
  /** The given settings that are in force. */
  readonly overrides: Settings;
  /** Sentences about the given settings that are not in force, or that may not do what people expect. */
  readonly notes: readonly string[];
}

const SAFETY = ["min.insync.replicas", "unclean.leader.election.enable"] as const;
const COUNTS = ["default.replication.factor", "num.partitions"] as const;
const FAILURE_TIMERS = ["broker.session.timeout.ms", "replica.lag.time.max.ms"];
const PRODUCER_TIMERS = ["request.timeout.ms", "delivery.timeout.ms", "max.block.ms"] as const;
const SHORT_TIMERS = filterSettings({ ...BASE_SETTINGS, ...DRILL_SETTINGS }, (name) => name.endsWith(".ms"));

/**
 * These drills stand in for the user's own topic. So the `--config` file decides these configs even if it leaves them
 * out, in which case they get Kafka's defaults.
 */
const DECIDED_BY_FILE: Partial<Record<DrillOrigin, Settings>> = {
  "built-in": kafkaDefaults(SAFETY),
  explore: kafkaDefaults([...SAFETY, "default.replication.factor"]),
};

/** The configs that a command sets by itself, listed under the reason that the user is told. */
const DECIDED_BY_COMMAND: Partial<Record<DrillOrigin, Record<string, readonly string[]>>> = {
  explore: { "the search writes to one partition": ["num.partitions"] },
  matrix: { "the matrix itself varies them": SAFETY, "the matrix's topics have three replicas": COUNTS },
  grade: {
    "grade judges the service and not the cluster, and so fixes min ISR 1 and clean elections": [
      ...SAFETY,
      "transaction.state.log.min.isr",
    ],
  },
};

class Resolution {
  readonly notes: string[] = [];
  /** The settings from `--config` that are still in force. Each rule below may take some out. */
  private file: Settings;
  private set: Settings;
  private readonly ownCluster: Settings;
  private readonly ownOfTopics: SettingsInit;

  constructor(
    private readonly written: Drill,
    private readonly given: GivenSettings,
    private readonly origin: DrillOrigin,
  ) {
    this.file = pickSettings(actingConfigs(serverConfigs), given.file ?? {});
    this.set = given.set;
    this.ownCluster = checkSettings(serverConfigs, written.cluster ?? {});
    this.ownOfTopics = Object.assign({}, ...topicsOf(written).map(({ config }) => config));
  }

  resolve(): ResolvedDrill {
    const { written, origin } = this;
    this.notes.push(...describeInert(serverConfigs, Object.keys({ ...written.cluster, ...this.ownOfTopics })));
    for (const [reason, names] of Object.entries(DECIDED_BY_COMMAND[origin] ?? {})) {
      this.tell(
        `Not used, as ${reason}`,
        filterSettings({ ...this.file, ...this.set }, (name) => names.includes(name)),
      );
      this.file = filterSettings(this.file, (name) => !names.includes(name));
      this.set = filterSettings(this.set, (name) => !names.includes(name));
    }
    const onCluster = this.given.file === undefined ? written : this.withFile();
    const overrides = { ...this.file, ...this.set };
    if (Object.keys(overrides).length === 0) return { drill: written, overrides, notes: this.notes };
    const drill = checkDrill(withSettings(onCluster, this.set));
    if (origin !== "explore") this.tellOfReplicas(drill, overrides);
    return { drill, overrides, notes: this.notes };
  }

  private withFile(): Drill {
    const { origin, written, ownCluster } = this;
    if (origin === "file") {
      const stronger = { ...ownCluster, ...this.set };
      const isTooLong = (name: string, value: string): boolean =>
        PAIRED_TIMERS.some(([interval, timeout]) => name === interval && +value >= Number(stronger[timeout]));
      this.leaveOut("Not used, as the drill or --set gives a shorter time-out", isTooLong);
      this.file = withPairedTimeouts(this.file);
    } else {
      // The waits in tidemark's own drills are scaled to their timers, so a longer timer could change what happens.
      const isTimer = (name: string): boolean => name in SHORT_TIMERS || (name in ownCluster && name.endsWith(".ms"));
      this.leaveOut("Not used, as a drill runs on short timers of its own (--set changes them)", isTimer);
    }
    if (origin !== "explore") {
      const isTooMany = (name: string, value: string): boolean => name === COUNTS[0] && +value > brokerCount(written);
      this.leaveOut("Not used, as the drill has fewer brokers", isTooMany);
    }
    const timers = filterSettings(SHORT_TIMERS, (name) => !(name in { ...this.file, ...ownCluster, ...this.set }));
    this.tell("These timers are shorter than Kafka's, so that a failure plays out in seconds", timers);
    const defaults = DECIDED_BY_FILE[origin];
    return defaults ? this.withFileOnTop(defaults) : this.withFileBeneath();
  }

  /** For a drill that stands in for the user's topic: the `--config` file wins over the drill's own configs. */
  private withFileOnTop(defaults: Settings): Drill {
    const isOpen = (name: string): boolean => !(name in this.file || name in this.set);
    this.tell("The file does not set these, so they have Kafka's defaults", filterSettings(defaults, isOpen));
    this.file = { ...filterSettings(defaults, isOpen), ...this.file };
    const standing = filterSettings({ ...this.ownCluster, ...this.ownOfTopics }, (name) => !(name in SHORT_TIMERS));
    this.tell("The file does not set these, so the drill's own stand", filterSettings(standing, isOpen));
    return withServerSettings(this.written, this.file);
  }

  /** For any other drill: the drill's own configs win over the `--config` file. */
  private withFileBeneath(): Drill {
    const { written, ownCluster, ownOfTopics } = this;
    this.leaveOut("Not used, as the drill sets them for its cluster", (name) => name in ownCluster);
    const hidden = filterSettings(ownOfTopics, (name, value) => name in this.file && this.file[name] !== String(value));
    this.tell("As on Kafka, a topic's own config wins over the file", hidden);
    const drill = { ...written, cluster: { ...this.file, ...ownCluster } };
    const isSlower = FAILURE_TIMERS.some((name) => Number(this.file[name]) > Number(SHORT_TIMERS[name]));
    return isSlower ? this.withPatientProducers(drill) : drill;
  }

  /** A drill's short time-outs would give up on writes that the real cluster's clients wait for. */
  private withPatientProducers(drill: Drill): Drill {
    const own = Object.assign({}, drill.producer, ...Object.values(drill.producers ?? {}), this.set);
    if (PRODUCER_TIMERS.some((name) => name in own)) return drill;
    const timeouts = Object.fromEntries(PRODUCER_TIMERS.map((name) => [name, producerConfigs[name].default]));
    this.tell("The file's failure timers are long, so producers have Kafka's time-outs", timeouts);
    return { ...drill, producer: { ...drill.producer, ...timeouts } };
  }

  /** A drill places its own replicas. Tell the user if a given config would have placed them differently. */
  private tellOfReplicas(drill: Drill, overrides: Settings): void {
    const [assignments, coordinators] = [assignmentsOf(drill), drill.transactionCoordinators];
    const actual: Record<string, number | undefined> = {
      "default.replication.factor": assignments[0]!.length,
      "num.partitions": assignments.length,
      "offsets.topic.replication.factor": drill.groupCoordinators?.length,
      "offsets.topic.num.partitions": drill.groupCoordinators && 1,
      "transaction.state.log.replication.factor": coordinators?.length,
      "transaction.state.log.num.partitions": coordinators && 1,
    };
    const unmet = filterSettings(overrides, (name, value) => actual[name] !== undefined && actual[name] !== +value);
    this.tell("These do not change the drill's own topics (--print makes a copy in which you can)", unmet);
    this.notes.push(...describeTooFewBrokers(overrides, brokerCount(drill), "Give a drill file brokers:"));
  }

  private leaveOut(why: string, isLeftOut: (name: string, value: string) => boolean): void {
    this.tell(why, filterSettings(this.file, isLeftOut));
    this.file = filterSettings(this.file, (name, value) => !isLeftOut(name, value));
  }

  private tell(heading: string, settings: SettingsInit): void {
    if (Object.keys(settings).length > 0) this.notes.push(`${heading}: ${settingList(settings).join(", ")}.`);
  }
}

/** Throws a `DrillMistake` if the drill cannot run under these settings. */
export function resolveSettings(written: Drill, given: GivenSettings, origin: DrillOrigin): ResolvedDrill {
  return new Resolution(written, given, origin).resolve();
}
