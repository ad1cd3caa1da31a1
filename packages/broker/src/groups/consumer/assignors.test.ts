import fc from "fast-check";
import { expect, test } from "vitest";
import { allPartitions, ASSIGNORS } from "./assignors.ts";
import { keyOf } from "./partitions.ts";

const TOPICS = ["x", "y", "z"];
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 3, maxLength: 3 });
const subscriptions = fc.array(fc.subarray(TOPICS, { minLength: 1 }), { minLength: 1, maxLength: 7 });
const check = (...given) => fc.assert(fc.property(...given), { seed: 1, numRuns: 200 });

function assign(name, topicsByMember, partitionCounts, before = new Map()) {
  const members = topicsByMember.map((topics, index) => {
    const memberId = `m${index}`;
    return { memberId, instanceId: null, topicIds: new Set(topics), previous: before.get(memberId) ?? [] };
  });
  const wanted = TOPICS.filter((topic) => topicsByMember.flat().includes(topic));
  const counts = new Map(wanted.map((topic) => [topic, partitionCounts[TOPICS.indexOf(topic)]]));
  return { members, counts, shares: ASSIGNORS[name](members, counts) };
}

test.for(["uniform", "range"])("%s gives each partition to one member, which subscribes to its topic", (name) =>
  check(subscriptions, subscriptions, sizes, sizes, (earlier, now, earlierSizes, newSizes) => {
    const { members, counts, shares } = assign(name, now, newSizes, assign(name, earlier, earlierSizes).shares);
    expect([...shares.values()].flat().map(keyOf).sort()).toEqual(allPartitions(counts).map(keyOf).sort());
    const strays = members.flatMap((one) =>
      shares.get(one.memberId).filter(({ topicId }) => !one.topicIds.has(topicId)),
    );
    expect(strays).toEqual([]);
  }),
);

test("uniform leaves no member with two more than one that could take a partition of it", () =>
  check(subscriptions, subscriptions, sizes, (earlier, now, counts) => {
    const { members, shares } = assign("uniform", now, counts, assign("uniform", earlier, counts).shares);
    const couldGive = (share, { memberId, topicIds }) =>
      share.length > shares.get(memberId).length + 1 && share.some(({ topicId }) => topicIds.has(topicId));
    expect([...shares.values()].filter((share) => members.some((taker) => couldGive(share, taker)))).toEqual([]);
  }));

test("among equal members, uniform moves only what a newcomer gets", () =>
  check(fc.integer({ min: 1, max: 8 }), sizes, (size, counts) => {
    const before = assign("uniform", Array(size).fill(TOPICS), counts).shares;
    const after = assign("uniform", Array(size + 1).fill(TOPICS), counts, before).shares;
    for (const [memberId, share] of before) expect(share).toEqual(expect.arrayContaining(after.get(memberId)));
  }));
