// A proxy that knows no protocol. It asks its gate about each piece that a client sends, and dials only its one target.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { Transform } from "node:stream";
import { FreePorts, LOOPBACK_HOST } from "@tidemark/cluster/node";
import type { Address } from "@tidemark/runtime";
import type { AppHost } from "../apps/app-host.ts";
import type { DependencyGate } from "../dependencies/dependency.ts";

const CONNECT_MS = 10_000;

function dial(target: Address, onUnreachable: (reason: string) => void): Socket {
  const socket = connect({ ...target, allowHalfOpen: true, noDelay: true, timeout: CONNECT_MS });
  const fail = (error: NodeJS.ErrnoException): void => onUnreachable(error.code ?? error.message);
  socket.on("timeout", () => socket.destroy(new Error("no answer"))).on("error", fail);
  return socket.on("connect", () => socket.setTimeout(0).off("error", fail));
}

function relay(client: Socket, server: Socket, gate: DependencyGate): void {
  let losesAnswer = false;
  const reset = (): void => {
    if (!client.destroyed) client.resetAndDestroy();
    server.destroy();
  };
  const requests = new Transform({
    transform(piece: Buffer, _, done) {
      void gate.treatmentOf(piece.toString("latin1")).then((treatment) => {
        if (treatment !== "passes" && treatment !== "unanswered") return reset();
        losesAnswer ||= treatment === "unanswered";
        done(null, piece);
      });
    },
  });
  // Only the server's answer shows that it has carried the message out, so the reset waits for that.
  const answers = new Transform({ transform: (piece, _, done) => (losesAnswer ? reset() : done(null, piece)) });
  client.pipe(requests).pipe(server).pipe(answers).pipe(client);
  server.on("error", reset);
  // Data that the client sent before it went away may still be held, and a `release` must deliver that data.
  client.on("close", () => (requests.end(), answers.resume()));
}

export const tcpProxy: AppHost["proxy"] = async (target, gate, onUnreachable) => {
  const sockets = new Set<Socket>();
  const keep = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  const trial = keep(dial(target, onUnreachable));
  await new Promise((resolve) => trial.on("connect", () => trial.destroy()).on("close", resolve));
  // The proxy stops listening during an outage. Its port is reserved, so that it is still free afterwards.
  const ports = new FreePorts();
  const address = { host: LOOPBACK_HOST, port: await ports.take() };
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    keep(client);
    const outage = gate.outage();
    if (outage === undefined) return relay(client, keep(dial(target, onUnreachable)), gate);
    client.resetAndDestroy();
    if (!listener.listening) return;
    listener.close();
    void outage.then(() => listener.listen(address));
  });
  await once(listener.listen(address), "listening");
  listener.on("error", (error) => onUnreachable(`its proxy failed: ${error.message}`));
  return {
    address,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(listener.close(), "close");
      ports.release();
    },
  };
};
