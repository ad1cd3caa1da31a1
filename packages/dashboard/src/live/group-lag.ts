import type { GroupOffset } from "@tidemark/cluster";
import type { GroupLag } from "../model.ts";

const MAX_ROWS = 50;

/** Adds up each group's lag in each topic. */
export function lagByTopic(offsets: readonly GroupOffset[]): GroupLag[] {
  const rows = new Map<string, GroupLag>();
  for (const { group, protocol, topic, lag } of offsets) {
    const key = `${topic}/${group}`;
    const sum = rows.has(key) ? rows.get(key)!.lag : 0;
    rows.set(key, { group, protocol, topic, lag: sum === null || lag === null ? null : sum + lag });
  }
  return [...rows.values()].slice(0, MAX_ROWS);
}
