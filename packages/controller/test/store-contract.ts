// What every MetadataStore must do.
import { expect, test } from "vitest";
import { MetadataImage, type MetadataRecord } from "@tidemark/metadata";
import { loadUpdate, storeChange, type MetadataStore } from "../src/metadata-store.ts";

export const CLUSTER: MetadataRecord = { type: "cluster", clusterId: "c", nextProducerId: 0, settings: {} };

export function topicRecords(name: string, partitions: number, leader = 1): MetadataRecord[] {
  const state = { replicas: [1, 2, 3], isr: [leader], leader, leaderEpoch: 0, partitionEpoch: 0, recovering: false };
  const rest = { adding: [], removing: [], elr: [], lastKnownLeader: -1 };
  return [
    { type: "topic", name, id: "id", settings: { note: 'é\n"\u{1F30A}' } },
    ...Array.from({ length: partitions }, (_, partition) => ({
      type: "partition" as const,
      topic: name,
      partition,
      ...state,
      ...rest,
    })),
  ];
}

/** Loads a store, and keeps an image in step with it as the controller does. */
export async function use(store: MetadataStore) {
  const image = new MetadataImage().apply(await loadUpdate(store));
  const write = async (records: MetadataRecord[], version = image.version + 1) => {
    const update = { version, full: false, records };
    await store.write(storeChange(image, update));
    image.apply(update);
  };
  return { image, write };
}

/** `create` makes an empty store, and returns a function that opens it as each next controller would. */
export function testStoreContract(create: () => () => Promise<MetadataStore>): void {
  test("a new store is empty, at version 0", async () => {
    expect(await (await create()()).load()).toEqual({ version: 0, records: [] });
  });

  test("a record replaces its past, and removing a topic spares one whose name starts the same", async () => {
    const open = create();
    const { write } = await use(await open());
    await write([CLUSTER, ...topicRecords("a", 12), ...topicRecords("a.b", 2)]);
    await write(topicRecords("a.b", 2, 3));
    await write([{ type: "topic-removed", name: "a" }]);
    await write(topicRecords("a", 1));
    const { version, records } = await (await open()).load();
    expect(version).toBe(4);
    expect(new Set(records)).toEqual(new Set([CLUSTER, ...topicRecords("a", 1), ...topicRecords("a.b", 2, 3)]));
  });

  test("the first version may be any, as after a move from another store", async () => {
    const open = create();
    await (await use(await open())).write([CLUSTER], 700);
    expect(await (await open()).load()).toEqual({ version: 700, records: [CLUSTER] });
  });

  test("one change can hold a full cluster's partitions, under the longest name", async () => {
    const open = create();
    const { image, write } = await use(await open());
    await write([CLUSTER]);
    await write(topicRecords("n".repeat(249), 10_000));
    expect((await use(await open())).image.snapshot()).toEqual(image.snapshot());
  });

  test("each controller in turn finds all that the last one wrote", async () => {
    const open = create();
    let last = new MetadataImage();
    for (let turn = 0; turn < 4; turn++) {
      const { image, write } = await use(await open());
      expect(image.version).toEqual(last.version);
      expect(image.topics).toEqual(last.topics);
      for (let step = 0; step < 100; step++) {
        const name = `t${step % 7}`;
        await write(
          image.topics.has(name) && step % 3 === 0 ? [{ type: "topic-removed", name }] : topicRecords(name, 2, step),
        );
      }
      last = image;
    }
  });
}
