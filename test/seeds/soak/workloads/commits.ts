import {
  decodeGroupRecord,
  DeleteGroups,
  ErrorCode,
  FindCoordinator,
  groupByTopic,
  OffsetCommit,
} from "@tidemark/protocol";
import { OffsetFetch, OFFSETS_TOPIC, offsetsPartitionOf, partitionName } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";
import { demand } from "../demand.ts";
import type { Scene, Workload } from "../scene.ts";
import { CommitBook, NO_COMMIT, type Fate } from "./commit-book.ts";
import { COUNTED, PARTITIONS } from "./counting.ts";
import { FLEETING } from "./topic-changes.ts";

const LASTING = PARTITIONS.map((partition) => ({ topic: COUNTED, partition }));
const ALL = [...LASTING, { topic: FLEETING, partition: 0 }];

const fateOf = (errorCode: number | undefined): Fate =>
  errorCode === undefined ? "unanswered" : errorCode === ErrorCode.NONE ? "acknowledged" : "failed";

/** Groups without members commit, are deleted and read their commits back, while their coordinators move. */
export const commits: Workload = {
  async run(scene) {
    while (scene.referee.histories(OFFSETS_TOPIC).length === 0) {
      await scene.ask(scene.dice.pick(scene.cluster.brokerIds), FindCoordinator, { key: "a" });
      await scene.wait(100);
    }
    await Promise.all(["a", "b"].map((groupId) => new Committer(scene, groupId).run()));
  },
};

class Committer {
  private readonly book = new CommitBook();
  /** The group's partition of __consumer_offsets. */
  private readonly home: number;
  /** Each commit has an offset of its own. This holds, by that offset, the id of the topic that it was made for. */
  private readonly topicIds: (string | undefined)[] = [];

  constructor(
    private readonly scene: Scene,
    private readonly groupId: string,
  ) {
    this.home = offsetsPartitionOf(groupId, scene.referee.histories(OFFSETS_TOPIC).length);
  }

  async run(): Promise<void> {
    const { scene } = this;
    while (!scene.calm) {
      const broker = scene.supposedLeader(OFFSETS_TOPIC, this.home);
      if (scene.dice.chance(0.4)) await this.readBack(broker);
      else await (scene.dice.chance(0.1) ? this.deleteGroup(broker) : this.commit(broker));
      await scene.wait(100, 2000);
    }
    await scene.eventually(async () => {
      const isChecked = await this.readBack(scene.supposedLeader(OFFSETS_TOPIC, this.home));
      return isChecked ? undefined : `group ${this.groupId} has no coordinator at rest`;
    });
  }

  private async commit(broker: number): Promise<void> {
    const { scene, groupId } = this;
    const chosen = scene.dice.shuffled(ALL).slice(0, scene.dice.int(1, ALL.length));
    const offset = this.topicIds.length;
    const before = this.look(broker);
    const topics = groupByTopic(chosen, ({ partition }) => ({ index: partition, offset }));
    const response = await scene.ask(broker, OffsetCommit, { groupId, topics });
    this.topicIds.push(response && before.topicId === this.look(broker).topicId ? before.topicId : undefined);
    for (const one of chosen) {
      const answers = response?.topics.find(({ name }) => name === one.topic)!.partitions;
      this.book.note(one, offset, fateOf(answers?.find(({ index }) => index === one.partition)!.errorCode));
    }
  }

  private async deleteGroup(broker: number): Promise<void> {
    const response = await this.scene.ask(broker, DeleteGroups, { groups: [this.groupId] });
    for (const one of ALL) this.book.note(one, NO_COMMIT, fateOf(response?.results[0]!.errorCode));
  }

  /** Reads the commits back. Returns true if the answer was one that every rule could be checked on. */
  private async readBack(broker: number): Promise<boolean> {
    const { groupId } = this;
    const before = this.look(broker);
    const topics = groupByTopic(ALL, ({ partition }) => partition);
    const response = await this.scene.ask(broker, OffsetFetch, { groupId, topics });
    const after = this.look(broker);
    // A deposed coordinator that does not know it yet gives old answers, on Kafka too.
    if (response?.errorCode !== ErrorCode.NONE || before.epoch === undefined || before.epoch !== after.epoch)
      return false;

    const isAtRest = before.restsAt !== undefined && before.restsAt === after.restsAt;
    for (const one of ALL) {
      const { offset } = response.topics
        .find(({ name }) => name === one.topic)!
        .partitions.find(({ index }) => index === one.partition)!;
      const serves = `broker ${broker} gives group ${groupId} the offset ${offset} for ${partitionName(one)}`;
      if (one.topic === FLEETING) {
        const madeFor = before.topicId === after.topicId ? this.topicIds[offset] : undefined;
        demand(madeFor === undefined || madeFor === after.topicId, () => `${serves}, committed for a deleted topic`);
        continue;
      }
      const allowed = this.book.allowed(one);
      demand(
        allowed.includes(offset),
        () => `${serves}, where its commits and deletions allow ${allowed.join(" or ")}`,
      );
      if (isAtRest) demand(offset === this.replay(one), () => `${serves}, and its log gives ${this.replay(one)}`);
    }
    return isAtRest;
  }

  private look(broker: number): { epoch?: number; restsAt?: number; topicId?: string } {
    const { cluster } = this.scene;
    const running = cluster.broker(broker);
    const replica = running?.replicas.get(OFFSETS_TOPIC, this.home);
    const { leader, leaderEpoch } = cluster.store.image.partition(OFFSETS_TOPIC, this.home)!;
    return {
      epoch: leader === broker && replica?.role?.epoch === leaderEpoch ? leaderEpoch : undefined,
      restsAt: replica?.log.highWatermark === replica?.log.endOffset ? replica?.log.endOffset : undefined,
      topicId: running?.metadata.topics.get(FLEETING)?.id,
    };
  }

  private replay(wanted: TopicPartition): number {
    const { records } = this.scene.referee.histories(OFFSETS_TOPIC)[this.home]!;
    for (const { key, value } of records.toReversed()) {
      const record = decodeGroupRecord(key!, value);
      if (record.kind !== "offset" || record.groupId !== this.groupId) continue;
      if (partitionName(record) === partitionName(wanted)) return record.value?.offset ?? NO_COMMIT;
    }
    return NO_COMMIT;
  }
}
