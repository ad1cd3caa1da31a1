import type { MetadataImage, TopicImage } from "@tidemark/metadata";
import { compilePattern, type Pattern } from "../../pattern.ts";
import type { StoredMember } from "./stored-group.ts";

/** Once this many patterns are cached, all are forgotten, and compiled again as they are needed. */
const MAX_KEPT_PATTERNS = 100;

interface Resolved {
  readonly pattern: Pattern;
  /** The version of the metadata whose topics have been tried. */
  version: number;
  /** For each of those topics, whether it matches. A change of metadata then costs matches only for new topics. */
  tried: ReadonlyMap<string, boolean>;
  names: readonly string[];
}

/** Turns what members subscribe to, by name or by pattern, into the topics that this broker knows. */
export class Subscriptions {
  private readonly patterns = new Map<string, Resolved>();

  constructor(private readonly metadata: MetadataImage) {}

  topicsOf({ topics, topicRegex }: StoredMember): TopicImage[] {
    const names = new Set([...topics, ...(topicRegex ? this.namesMatching(topicRegex) : [])]);
    return [...names].flatMap((name) => this.metadata.topics.get(name) ?? []);
  }

  /** Maps the id of each topic that any of these members subscribes to, to its number of partitions. */
  partitionCounts(members: Iterable<StoredMember>): Map<string, number> {
    const topics = [...members].flatMap((member) => this.topicsOf(member));
    return new Map(topics.map(({ id, partitions }) => [id, partitions.length]));
  }

  problemWith(source: string): string | undefined {
    const { pattern } = this.resolved(source);
    return pattern.kind === "invalid" ? pattern.problem : undefined;
  }

  private namesMatching(source: string): readonly string[] {
    const resolved = this.resolved(source);
    const { pattern, tried } = resolved;
    if (pattern.kind === "pattern" && resolved.version !== this.metadata.version) {
      const all = [...this.metadata.topics.keys()];
      resolved.tried = new Map(all.map((name) => [name, tried.get(name) ?? pattern.matches(name)]));
      resolved.names = all.filter((name) => resolved.tried.get(name));
      resolved.version = this.metadata.version;
    }
    return resolved.names;
  }

  private resolved(source: string): Resolved {
    if (!this.patterns.has(source)) {
      if (this.patterns.size >= MAX_KEPT_PATTERNS) this.patterns.clear();
      this.patterns.set(source, { pattern: compilePattern(source), version: -1, tried: new Map(), names: [] });
    }
    return this.patterns.get(source)!;
  }
}
