import { expect, test } from "vitest";
import { RecordStore } from "./record-store.ts";

test("an epoch that a replica has forgotten is taken from the committed log, if the two share their past", () => {
  const epochs = (starts) => Object.entries(starts).map(([epoch, startOffset]) => ({ epoch: +epoch, startOffset }));
  const partition = { topicId: "t", state: { partition: 0 }, committed: { epochs: epochs({ 0: 0, 2: 3 }) } };
  const recall = (starts, offset) => new RecordStore().recall(partition, { epochs: epochs(starts), leo: 9 }, offset);
  expect(recall({ 2: 5 }, 1)).toMatchObject({ epoch: 0 });
  expect(recall({ 2: 5 }, 4)).toMatchObject({ epoch: 2 });
  expect(recall({ 1: 5 }, 4)).toBeUndefined();
});
