// A result holds for the settings that it ran under, so every result names those that decide what is lost.
import type { Observer } from "@tidemark/cluster";
import type { Acks, Settings } from "@tidemark/metadata";
import { groupBy } from "@tidemark/runtime";

interface Durability {
  readonly replicationFactor: number;
  readonly minInsyncReplicas: number;
  readonly unclean: boolean;
}

export interface HoldsFor {
  /** The drill's own topics as they were before its first step, followed by the internal topics that it used. */
  readonly topics: readonly (Durability & { readonly topic: string })[];
  /** The distinct `acks` of the drill's producers. Empty if the user's command was the producer. */
  readonly acks: readonly Acks[];
  /** The user's command or apps took part, with acks of their own choice. */
  readonly hasPrograms: boolean;
}

/**
 * Reads the topics' settings from the running cluster, and not from the drill. A topic that does not exist is left out.
 */
export function durabilityOf(observer: Observer, topics: readonly string[]): HoldsFor["topics"] {
  return topics.flatMap((topic) => {
    const partitions = observer.image.topics.get(topic)?.partitions;
    if (!partitions) return [];
    const { "min.insync.replicas": minInsyncReplicas, "unclean.leader.election.enable": unclean } =
      observer.config(topic);
    const replicationFactor = Math.min(...partitions.map(({ replicas }) => replicas.length));
    return { topic, replicationFactor, minInsyncReplicas, unclean };
  });
}

export const describeDurability = ({ replicationFactor, minInsyncReplicas, unclean }: Durability): string =>
  `replication factor ${replicationFactor}, min ISR ${minInsyncReplicas}, unclean election ${unclean ? "on" : "off"}`;

export function describeHoldsFor({ topics, acks, hasPrograms }: HoldsFor): string {
  const groups = [...groupBy(topics, describeDurability)];
  const told = groups.map(([text, same]) =>
    groups.length === 1 ? text : `${text} (${same.map(({ topic }) => topic).join(", ")})`,
  );
  const producers = [...acks.map((one) => `acks=${one}`), ...(hasPrograms ? ["your program's own acks"] : [])];
  return `This holds for ${told.join("; ")}, with ${producers.join(" and ")}.`;
}

/** Names the rules that a report's numbers hold for. */
export function describeRules(settings: Settings): string {
  const rules =
    settings["eligible.leader.replicas.enable"] === "true"
      ? "eligible leader replicas (Kafka 4.1 and later)"
      : "classic ISR (Kafka 3.5)";
  const policy = settings["replica.truncation.policy"] ?? "leader-epoch";
  return policy === "leader-epoch" ? rules : `${rules}, with ${policy} truncation (Kafka before 0.11)`;
}
