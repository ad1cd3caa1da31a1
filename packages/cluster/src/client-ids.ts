// Faults tell whose request they hold by its client id.
import { brokerOfClientId, OBSERVER_CLIENT_ID } from "@tidemark/metadata";
import { isProduceRequest, MalformedError, Reader, readRequestHeader } from "@tidemark/protocol";

/** The admin clients that set a cluster up and carry out actions use this id. Request faults do not touch them. */
export const ADMIN_CLIENT_ID = "tidemark-admin";

/** The ids of a drill's own producers and group members begin with this. */
export const DRILL_CLIENT_ID = "drill.";

export const DRILL_MEMBER_PREFIX = `${DRILL_CLIENT_ID}member-`;

export const drillProducerClientId = (name: string): string => `${DRILL_CLIENT_ID}producer-${name}`;

/** Tells link faults who sent a request. They know nothing of Kafka's protocol themselves. */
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
