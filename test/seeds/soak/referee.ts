import { resolveConfig, topicConfigs } from "@tidemark/metadata";
import type { EventOf, MetadataImage, PartitionState, TopicImage } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import type { SimulatedCluster } from "@tidemark/simulator";
import { demand } from "./demand.ts";
import { History } from "./history.ts";
import { Invariants } from "./invariants.ts";
import { ReplicaMirror } from "./replica-mirror.ts";

const MAX_RESTARTS = 10;

/** Holds every partition to its invariants, from the step in which it is made until its topic is deleted. */
export class Referee {
  private image: MetadataImage | undefined;
  private current: Invariants[] = [];
  /** By topic id and partition, since a topic that is made again starts a new history. */
  private readonly all = new Map<string, Invariants[]>();
  private readonly restarts = new Map<string, number>();

  constructor(
    private readonly cluster: SimulatedCluster,
    private readonly isExcused: (broker: number) => boolean,
  ) {
    cluster.onEvent((event) => event.kind === "log-restarted" && this.makesProgress(event));
  }

  readonly check = (): void => {
    const { image } = this.cluster.store;
    if (image !== this.image) {
      this.image = image;
      this.current = [...image.topics.values()].flatMap((topic) =>
        topic.partitions.map((state) => this.follow(topic, state)),
      );
    }
    const running = this.cluster.brokerIds.map((id) => this.cluster.broker(id));
    for (const invariants of this.current) invariants.check(running);
  };

  /** The history of each partition of the topic that has this name now. */
  histories(topic: string): History[] {
    this.check();
    return this.current.filter(({ state }) => state.topic === topic).map(({ history }) => history);
  }

  /** Fails if a follower keeps erasing its log at one offset. Luck may end such a loop before the final checks. */
  private makesProgress(event: EventOf<"log-restarted">): void {
    const place = `broker ${event.node} has erased its log and started at ${partitionName(event)}@${event.to}`;
    const count = (this.restarts.get(place) ?? 0) + 1;
    this.restarts.set(place, count);
    demand(count < MAX_RESTARTS, () => `${place}, ${count} times`);
  }

  private follow(topic: TopicImage, state: PartitionState): Invariants {
    if (!this.all.has(topic.id)) this.all.set(topic.id, []);
    const invariants = (this.all.get(topic.id)![state.partition] ??= this.begin(topic, state));
    invariants.state = state;
    return invariants;
  }

  private begin({ id, settings }: TopicImage, state: PartitionState): Invariants {
    const { cluster } = this;
    const config = resolveConfig(topicConfigs, cluster.settings, settings);
    const mirrors = cluster.brokerIds.map((broker) => new ReplicaMirror(cluster, broker, state, id));
    return new Invariants(state, new History(partitionName(state), config, cluster.env.clock), mirrors, this.isExcused);
  }
}
