import { MalformedError, Reader, readRequestHeader } from "@tidemark/protocol";

/** For connections that only watch a cluster. Link faults pass them by. */
export const OBSERVER_CLIENT_ID = "tidemark-observer";

/** For the lab's own admin clients. Request faults pass them by. */
export const LAB_CLIENT_ID = "tidemark-lab";

/** The ids of a drill's own producers and group members begin with this. */
export const DRILL_CLIENT_ID = "drill.";

export const DRILL_MEMBER_PREFIX = `${DRILL_CLIENT_ID}member-`;

export const drillProducerClientId = (name: string): string => `${DRILL_CLIENT_ID}producer-${name}`;

export const followerClientId = (brokerId: number): string => `tidemark-follower-${brokerId}`;

/** For what one broker asks of another about transactions. */
export const brokerClientId = (brokerId: number): string => `tidemark-broker-${brokerId}`;

/** Tells link faults whose traffic a request is. */
export const kafkaFrameInspector = {
  sender(request: Buffer): number | "clients" | undefined {
    try {
      const { clientId } = readRequestHeader(new Reader(request));
      if (clientId === OBSERVER_CLIENT_ID) return undefined;
      const broker = /^tidemark-(?:follower|broker)-(\d+)$/.exec(clientId ?? "");
      return broker ? Number(broker[1]) : "clients";
    } catch (error) {
      if (error instanceof MalformedError) return "clients";
      throw error;
    }
  },
  isProduce: (request: Buffer): boolean => request[0] === 0 && request[1] === 0,
};
