interface PlaceableBroker {
  readonly id: number;
  /** The brokers without a rack count together as one more rack, as in Kafka. */
  readonly rack?: string | undefined;
  readonly active: boolean;
}

const rotate = <T>(items: readonly T[], steps: number): T[] =>
  items.map((_, index) => items[(index + steps) % items.length]!);

/**
 * Orders `items` for one turn. The items take turns to come first. The order of the rest shifts with each round, so
 * that the partitions of a failed leader do not all go to the same neighbour.
 */
function inTurn<T>(items: readonly T[], turn: number): T[] {
  const rotated = rotate(items, turn);
  return [...rotated.slice(0, 1), ...rotate(rotated.slice(1), Math.floor(turn / items.length))];
}

/**
 * Chooses the replicas of a cluster's `turn`th partition. As in Kafka, racks take turns to lead, and no rack gets a
 * second replica before every rack has one, even a rack whose brokers are down.
 */
export function stripeReplicas(brokers: readonly PlaceableBroker[], turn: number, replicationFactor: number): number[] {
  const racks = [...new Set(brokers.map(({ rack }) => rack))].map((name) => {
    const own = brokers.filter(({ rack }) => rack === name);
    return { up: own.filter(({ active }) => active), down: own.filter(({ active }) => !active) };
  });
  const live = racks.filter(({ up }) => up.length > 0);
  const round = Math.floor(turn / live.length);
  const queues = [...inTurn(live, turn), ...racks.filter(({ up }) => up.length === 0)].map(({ up, down }, place) => [
    ...inTurn(up, round + place),
    ...down,
  ]);
  const replicas: number[] = [];
  for (let depth = 0; replicas.length < Math.min(replicationFactor, brokers.length); depth++) {
    replicas.push(...queues.flatMap((queue) => queue[depth]?.id ?? []));
  }
  return replicas.slice(0, replicationFactor);
}
