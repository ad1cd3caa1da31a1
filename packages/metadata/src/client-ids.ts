// The client ids that a broker sends or treats in a special way.

/** A connection with this id only watches the cluster. Link faults do not touch it, and brokers do not report on it. */
export const OBSERVER_CLIENT_ID = "tidemark-observer";

export const followerClientId = (brokerId: number): string => `tidemark-follower-${brokerId}`;

/** A broker uses this id when it asks another broker about a transaction. */
export const brokerClientId = (brokerId: number): string => `tidemark-broker-${brokerId}`;

/** The broker that sends this client id, or undefined for any other client. */
export function brokerOfClientId(clientId: string): number | undefined {
  const id = /^tidemark-(?:follower|broker)-(\d+)$/.exec(clientId)?.[1];
  return id === undefined ? undefined : Number(id);
}
