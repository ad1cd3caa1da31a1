import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo, type Server } from "node:net";
import { ExplainedError } from "@tidemark/runtime";

export const LOOPBACK_HOST = "127.0.0.1";

// This range lies above the ports that browsers and `fetch` refuse, and below the ports that Linux gives out or
// Kubernetes forwards.
const FIRST_PORT = 10_240;
const END_PORT = 30_000;
const BLOCK_SIZE = 8;
const MAX_TRIES = 1000;

/**
 * Finds free ports that will still be free when a dead node comes back. Linux gives any unused port of its own range to
 * a program that asks for a free one, so these ports come from outside that range. They are taken in blocks: a cluster
 * listens on the first port of a block, and other clusters then leave the whole block alone.
 */
export class FreePorts {
  private readonly claims: Server[] = [];
  private readonly spare: number[] = [];

  async take(): Promise<number> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      // macOS lets a server on loopback hide one that listens on all addresses, so there the system has to choose.
      const wanted = process.platform === "linux" ? this.spare.shift() : 0;
      if (wanted === undefined) {
        await this.claimBlock();
        continue;
      }
      const port = await probePort(wanted);
      if (port) return port;
    }
    throw new ExplainedError(
      `Found no free port on ${LOOPBACK_HOST}. Close some clusters, or give a port to start from.`,
    );
  }

  release(): void {
    for (const claim of this.claims.splice(0)) claim.close();
  }

  private async claimBlock(): Promise<void> {
    const first = FIRST_PORT + BLOCK_SIZE * randomInt((END_PORT - FIRST_PORT) / BLOCK_SIZE);
    const claim = await listenIfFree(first);
    if (!claim) return;
    this.claims.push(claim.unref());
    for (let port = first + 1; port < first + BLOCK_SIZE; port++) this.spare.push(port);
  }
}

/** Returns the port if a server could listen on it now. For 0, the system chooses a port. */
export async function probePort(wanted: number): Promise<number | undefined> {
  const server = await listenIfFree(wanted);
  if (!server) return undefined;
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function listenIfFree(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy());
  return new Promise((resolve) =>
    server.on("error", () => resolve(undefined)).listen(port, LOOPBACK_HOST, () => resolve(server)),
  );
}
