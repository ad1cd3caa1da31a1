import fc from "fast-check";
import { expect, test } from "vitest";
import { stripeReplicas } from "./rack-placement.ts";

const brokersIn = (racks: string) => racks.split("").map((rack, index) => ({ id: index + 1, rack, active: true }));
const place = (racks: string, count: number, factor: number) =>
  Array.from({ length: count }, (_, turn) => stripeReplicas(brokersIn(racks), turn, factor));

test("no rack gets a replica while another with a free broker has fewer, and the leader is up", () => {
  const broker = fc.record({ rack: fc.constantFrom("a", "b", "c", undefined), active: fc.boolean() });
  const check = fc.property(fc.array(broker, { maxLength: 9 }), fc.nat(50), fc.nat(9), (others, turn, spare) => {
    const brokers = [...others, { rack: "a", active: true }].map((one, id) => ({ ...one, id }));
    const factor = Math.max(1, brokers.length - spare);
    const replicas = stripeReplicas(brokers, turn, factor);
    const held = ({ rack }) => replicas.filter((id) => brokers[id]!.rack === rack).length;
    expect(new Set(replicas).size).toBe(factor);
    expect(brokers[replicas[0]!]!.active).toBe(true);
    for (const free of brokers.filter(({ id }) => !replicas.includes(id))) {
      expect(Math.max(...brokers.map(held)) - held(free)).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(check, { seed: 1 });
});

test("equal racks share leaders and replicas equally among their brokers", () => {
  const placed = place("aabbcc", 6, 3);
  expect(new Set(placed.map(([leader]) => leader)).size).toBe(6);
  expect(
    placed
      .flat()
      .toSorted((a, b) => a - b)
      .join(""),
  ).toBe("111222333444555666");
});

test("brokers that share one rack are placed as if there were no racks", () => {
  expect(place("aaa", 5, 3).map((ids) => ids.join(""))).toEqual(["123", "231", "312", "132", "213"]);
});
