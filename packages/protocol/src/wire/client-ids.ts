import { readRequestHeader } from "./api.ts";
import { MalformedError, Reader } from "./reader.ts";

/** For connections that only watch a cluster. Link faults pass them by. */
export const OBSERVER_CLIENT_ID = "tidemark-observer";

export const followerClientId = (brokerId: number): string => `tidemark-follower-${brokerId}`;

/** Tells link faults whose traffic a request is. */
export const kafkaFrameInspector = {
  sender(request: Buffer): number | "clients" | undefined {
    try {
      const { clientId } = readRequestHeader(new Reader(request));
      if (clientId === OBSERVER_CLIENT_ID) return undefined;
      const follower = /^tidemark-follower-(\d+)$/.exec(clientId ?? "");
      return follower ? Number(follower[1]) : "clients";
    } catch (error) {
      if (error instanceof MalformedError) return "clients";
      throw error;
    }
  },
  isProduce: (request: Buffer): boolean => request[0] === 0 && request[1] === 0,
};
