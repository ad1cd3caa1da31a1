import { expect, test } from "vitest";
import { EtcdHealth } from "./health.ts";

/** Makes a call to an etcd of three members every 100 ms. In `calls`, an x is a failure and a dot is a success. */
function eventsAfter(calls: string) {
  let now = 0;
  const kinds: string[] = [];
  const health = new EtcdHealth(3, { monotonic: () => (now += 100) }, ({ kind }) => kinds.push(kind));
  for (const call of calls) health.observe(call === "x" ? "down" : undefined);
  return kinds;
}

test("dead members are not reported while one member answers", () => {
  expect(eventsAfter(`xx${".".repeat(20)}xx...`)).toEqual([]);
});

test("an etcd that answers reads and refuses writes is reported once, and so is its return", () => {
  expect(eventsAfter("x.".repeat(50))).toEqual(["etcd-unreachable"]);
  expect(eventsAfter("x.".repeat(50) + ".".repeat(20))).toEqual(["etcd-unreachable", "etcd-reached"]);
});
