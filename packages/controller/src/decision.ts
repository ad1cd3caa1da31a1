import { MetadataImage, resolveConfig, topicConfigs } from "@tidemark/metadata";
import type { EventBody, MetadataRecord, TopicConfig } from "@tidemark/metadata";
import { assertInvariants } from "./invariants.ts";

/** A change to the metadata that is being worked out. It is made on a copy, and nobody sees it until it is stored. */
export class Decision {
  readonly image: MetadataImage;
  readonly version: number;
  readonly records: MetadataRecord[] = [];
  readonly events: EventBody[] = [];
  private readonly configs = new Map<string, TopicConfig>();

  constructor(current: MetadataImage) {
    this.image = new MetadataImage().apply(current.snapshot());
    this.version = current.version + 1;
  }

  /** Adds a record to the change, and applies it to `image`, so that the rest of the decision sees it. */
  put(record: MetadataRecord): void {
    assertInvariants(this.image, record);
    this.records.push(record);
    this.image.apply({ version: this.version, full: false, records: [record] });
    if (record.type !== "partition") this.configs.clear();
  }

  /** Adds an event, which is logged just before the change is stored. */
  report(event: EventBody): void {
    this.events.push(event);
  }

  topicConfig(name: string): TopicConfig {
    if (!this.configs.has(name)) {
      const { cluster, topics } = this.image;
      this.configs.set(name, resolveConfig(topicConfigs, cluster.settings, topics.get(name)!.settings));
    }
    return this.configs.get(name)!;
  }
}
