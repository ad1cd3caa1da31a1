import { expect, onTestFinished, test, vi } from "vitest";
import { narrator } from "./narration.ts";

function told(events) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines: string[] = [];
  const narrate = narrator((line) => lines.push(line.slice("00:00:00  ".length)));
  for (const event of events) narrate({ time: 0, node: 1, topic: "orders", partition: 0, ...event });
  vi.runAllTimers();
  return lines;
}

const grown = { kind: "isr-grown", added: [2], isr: [1, 2] };

test("a refusal that repeats is printed once, and again after another event", () => {
  const refused = { kind: "write-refused", error: "NOT_ENOUGH_REPLICAS", isr: [1], minIsr: 3 };
  const lines = told([refused, refused, grown, refused, refused]);
  expect(lines.map((line) => line.includes("NOT_ENOUGH_REPLICAS"))).toEqual([true, false, true]);
});

test("what happens to a hundred partitions is printed for a dozen, and counted for the rest", () => {
  const lines = told(Array.from({ length: 100 }, (_, partition) => ({ ...grown, partition })));
  expect(lines.slice(11)).toEqual([
    "orders-11: the ISR gains broker 2; ISR [1, 2]",
    expect.stringContaining("88 more"),
  ]);
});

test("an event of the offsets topic is printed only if it is harmful", () => {
  const topic = "__consumer_offsets";
  const lines = told([
    { ...grown, topic },
    { kind: "partition-offline", topic, isr: [1], elr: [] },
  ]);
  expect(lines).toEqual([expect.stringContaining("offline")]);
});
