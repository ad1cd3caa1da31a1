import { once } from "node:events";
import net from "node:net";
import { formatAddress } from "../address.ts";
import type { Address, Network } from "../environment.ts";
import { ExplainedError } from "../errors.ts";
import { FrameGatherer } from "./frame-gatherer.ts";
import { TcpSocket } from "./tcp-socket.ts";

// This is above the largest fetch response. It is below the letters "HTTP" read as a length, so a client that dials a
// web server by mistake fails at once.
export const MAX_RESPONSE_BYTES = 256 << 20;

export function listenError(address: Address, error: unknown): ExplainedError {
  const { code, message } = error as NodeJS.ErrnoException;
  const where = formatAddress(address);
  return new ExplainedError(
    code === "EADDRINUSE"
      ? `${where} is already in use. Stop what listens there, or choose another port (0 picks a free one).`
      : `Cannot listen on ${where} (${code ?? message}). Choose an address of this machine and a port above 1023.`,
  );
}

export const nodeNetwork: Network = {
  async connect(address, { timeoutMs }) {
    const gatherer = new FrameGatherer(MAX_RESPONSE_BYTES, (frame) => socket.receive(frame));
    const onread: net.OnReadOpts = {
      buffer: () => gatherer.nextBuffer(),
      callback(count, buffer) {
        gatherer.took(count, buffer);
        return true;
      },
    };
    const tcp = net.connect({ host: address.host, port: address.port, onread });
    const socket = new TcpSocket(tcp, MAX_RESPONSE_BYTES);
    const timer = setTimeout(() => tcp.destroy(new Error(`connect ETIMEDOUT ${formatAddress(address)}`)), timeoutMs);
    await once(tcp, "connect").finally(() => clearTimeout(timer));
    return socket;
  },

  async listen(address, limits, accept) {
    const sockets = new Set<TcpSocket>();
    let heldBytes = 0;
    const account = (change: number): void => {
      heldBytes += change;
      if (change <= 0 || heldBytes <= limits.maxPartialBytes) return;
      const largest = [...sockets].reduce((a, b) => (b.heldBytes > a.heldBytes ? b : a));
      largest.abort(`half-sent requests hold more than ${limits.maxPartialBytes} bytes`);
    };
    const server = net.createServer((tcp) => {
      const socket = new TcpSocket(tcp, limits.maxFrameBytes, account);
      sockets.add(socket);
      tcp.on("close", () => sockets.delete(socket));
      accept(socket);
    });
    server.maxConnections = limits.maxConnections;
    await once(server.listen({ ...address, backlog: 1024 }), "listening").catch((error: unknown) => {
      throw listenError(address, error);
    });
    // Running out of descriptors fails one accept, and must not end the broker.
    server.on("error", () => {});
    return {
      address: { host: address.host, port: (server.address() as net.AddressInfo).port },
      close() {
        server.close();
        for (const socket of sockets) socket.close();
      },
    };
  },
};
