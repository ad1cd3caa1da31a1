// The least that serving a read can cost in Node: a bare loop, with no protocol, index or broker around it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { crc32c } from "@node-rs/crc32";
import { Figures } from "./figures.ts";

type Side = "with the CRC" | "without";
const BATCH_BYTES = 16 << 10;
const FETCH_BYTES = 1 << 20;
const FILE_BYTES = 300 * FETCH_BYTES;

async function cpuSecondsPerGB(fd: number, socket: Socket, side: Side): Promise<number> {
  const buffer = Buffer.alloc(FETCH_BYTES);
  const write = promisify<Buffer, void>(socket.write.bind(socket));
  const before = process.cpuUsage();
  for (let position = 0; position < FILE_BYTES; position += FETCH_BYTES) {
    readSync(fd, buffer, { position });
    if (side === "with the CRC") crc32c(buffer);
    await write(buffer);
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6 / (FILE_BYTES / 1e9);
}

export async function readFloor(rounds: number): Promise<Figures<Side>> {
  const sides = ["with the CRC", "without"] as const;
  const figures = new Figures<Side>(sides);
  const dir = mkdtempSync(join(tmpdir(), "tidemark-floor-"));
  const fd = openSync(join(dir, "log"), "w+");
  const server = createServer().listen(0, "127.0.0.1");
  try {
    await once(server, "listening");
    const batch = Buffer.alloc(BATCH_BYTES, "a");
    for (let size = 0; size < FILE_BYTES; size += BATCH_BYTES) writeSync(fd, batch);
    const drain = `net.connect(${(server.address() as AddressInfo).port}, "127.0.0.1").resume()`;
    spawn(process.execPath, ["-e", drain], { stdio: "inherit" });
    const [socket] = (await once(server, "connection")) as [Socket];
    await cpuSecondsPerGB(fd, socket, "with the CRC");
    for (let round = 0; round < rounds; round++) {
      for (const side of sides) {
        figures.add("CPU of a bare loop that reads and sends, s/GB", side, await cpuSecondsPerGB(fd, socket, side));
      }
    }
    socket.end();
    return figures;
  } finally {
    server.close();
    closeSync(fd);
    rmSync(dir, { recursive: true });
  }
}
