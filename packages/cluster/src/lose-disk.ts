import { join } from "node:path";
import type { EventOf } from "@tidemark/metadata";
import { offsetFileName, offsetsOfFiles, partitionName, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";
import { replicaSource, type Cluster } from "./cluster.ts";
import { putAside } from "./replica-files/discards.ts";
import { ReplicaFiles, type ReplicaSource } from "./replica-files/replica-files.ts";

/** Notes the sizes of a replica's segments. The function that it returns gives the first offset lost since then. */
function measure({ disk, dir }: ReplicaSource, place: TopicPartition): () => number | undefined {
  const folder = join(dir, partitionName(place));
  const pathOf = (base: number): string => join(folder, offsetFileName(base, SEGMENT_SUFFIX));
  const sizeOf = (base: number): number => disk.open(pathOf(base)).size();
  const sizes = offsetsOfFiles(disk.list(folder), SEGMENT_SUFFIX).map((base) => [base, sizeOf(base)] as const);
  return () => {
    let [offset] = sizes.find(([base, size]) => sizeOf(base) < size) ?? [];
    if (offset === undefined) return undefined;
    const file = disk.open(pathOf(offset));
    for (const { header } of new SegmentScanner(file, { offset, position: 0 })) offset = header.lastOffset + 1;
    file.close();
    return offset;
  };
}

/** Cuts a broker's power or wipes its disk, and reports what each of its replicas loses by that. */
export async function loseDisk(
  cluster: Cluster,
  broker: number,
  cause: EventOf<"records-dropped">["cause"],
): Promise<void> {
  await cluster.kill(broker);
  const source = replicaSource(cluster, broker);
  const replicas = source.disk.list(source.dir).flatMap((name) => {
    const [, topic, index] = /^(.+)-(\d+)$/.exec(name) ?? [];
    if (topic === undefined) return [];
    const place = { topic, partition: Number(index) };
    const discard = putAside(source, place, { isCutInPlace: cause === "power-cut" });
    return { place, discard, to: new ReplicaFiles(source, place).leo(), firstLost: measure(source, place) };
  });
  await (cause === "power-cut" ? cluster.powerOff(broker) : cluster.wipeDisk(broker));
  const time = cluster.env.clock.now();
  for (const { place, discard, to, firstLost } of replicas) {
    const from = firstLost() ?? to;
    discard({ how: cause, from: cause === "disk-wiped" ? 0 : from, time });
    if (from < to) cluster.report({ kind: "records-dropped", ...place, broker, from, to, cause, node: "lab", time });
  }
}
