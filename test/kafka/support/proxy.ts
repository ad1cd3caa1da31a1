import { kafkaFrameInspector } from "@tidemark/cluster";
import { OBSERVER_CLIENT_ID } from "@tidemark/metadata";
import { Reader, readRequestHeader } from "@tidemark/protocol";
import { faultyEnvironment } from "@tidemark/runtime";
import type { Environment, FaultSwitch, FrameInspector, LinkEnd, Listener } from "@tidemark/runtime";
import { CONTROLLER_ID } from "./flavours.ts";

const LIMITS = { maxFrameBytes: 128 << 20, maxPartialBytes: Infinity, maxConnections: 10_000 };

/**
 * Kafka's servers put their node id in the client id: followers, coordinators, the raft client, and the control
 * channels.
 */
const SERVER_CLIENT_ID =
  /^(?:broker-(\d+)-(?:fetcher-\d+|txn-marker-sender)|AddPartitionsManager-client-(\d+)|raft-client-(\d+)|(\d+))$/;

export const kafkaTraffic: FrameInspector = {
  isProduce: kafkaFrameInspector.isProduce,
  sender(request): LinkEnd | undefined {
    const { clientId } = readRequestHeader(new Reader(request));
    if (clientId === OBSERVER_CLIENT_ID) return undefined;
    const id = SERVER_CLIENT_ID.exec(clientId ?? "")
      ?.slice(1)
      .find(Boolean);
    return id === undefined ? "clients" : Number(id) === CONTROLLER_ID ? "controller" : Number(id);
  },
};

/** ZooKeeper frames its messages as Kafka does. Each broker dials it through a proxy of its own. */
export const zooKeeperTraffic: FrameInspector = { isProduce: () => false, sender: () => "controller" };

/** Relays frames from one loopback port to another, under the link faults that tidemark's own brokers apply. */
export function startProxy(
  env: Environment,
  ports: { from: number; to: number },
  faults: FaultSwitch,
  inspector: FrameInspector,
  afterProduceAnswer?: (answer: Buffer, version: number) => void,
): Promise<Listener> {
  const { network } = faultyEnvironment(env, faults, inspector);
  return network.listen({ host: "127.0.0.1", port: ports.from }, LIMITS, (near) => {
    env.network.connect({ host: "127.0.0.1", port: ports.to }, { timeoutMs: 5000 }).then(
      (far) => {
        /** The version of each Produce request that has no answer yet, by its correlation id. */
        const versions = new Map<number, number>();
        const relayRequest = (frame: Buffer): void => {
          const header = inspector.isProduce(frame) && readRequestHeader(new Reader(frame));
          if (header) versions.set(header.correlationId, header.version);
          far.send([frame]);
        };
        const relayAnswer = (frame: Buffer): void => {
          const correlationId = new Reader(frame).int32();
          const version = versions.get(correlationId);
          versions.delete(correlationId);
          near.send([frame]);
          if (version !== undefined) afterProduceAnswer?.(frame, version);
        };
        near.on({ frame: relayRequest, close: () => far.close() });
        far.on({ frame: relayAnswer, close: () => near.close() });
      },
      () => near.close(),
    );
  });
}
