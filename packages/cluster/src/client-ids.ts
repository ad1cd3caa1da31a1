// A fault tells who sent a request by the request's client id. These are the ids of tidemark's own clients.
import { brokerOfClientId, OBSERVER_CLIENT_ID } from "@tidemark/metadata";
import { isProduceRequest, MalformedError, Reader, readRequestHeader } from "@tidemark/protocol";

/** The admin clients that set a cluster up and carry out actions use this id. Request faults do not touch them. */
export const ADMIN_CLIENT_ID = "tidemark-admin";

/** The ids of a drill's own producers and group members begin with this. */
export const DRILL_CLIENT_ID = "drill.";

export const DRILL_MEMBER_PREFIX = `${DRILL_CLIENT_ID}member-`;

export const drillProducerClientId = (name: string): string => `${DRILL_CLIENT_ID}producer-${name}`;

/**
 * Reads requests for the link faults, which know nothing of Kafka's protocol. The observer's requests have no sender,
 * so that no link fault touches them.
 */
export const kafkaFrameInspector = {
  sender(request: Buffer): number | "clients" | undefined {
    try {
      const { clientId } = readRequestHeader(new Reader(request));
      return clientId === OBSERVER_CLIENT_ID ? undefined : (brokerOfClientId(clientId ?? "") ?? "clients");
    } catch (error) {
      if (error instanceof MalformedError) return "clients";
      throw error;
    }
  },
  isProduce: isProduceRequest,
};
