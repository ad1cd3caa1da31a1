// The system calls that Node lacks. koffi makes them, and is loaded when a broker first needs one.
import { createRequire } from "node:module";

/** Other systems' calls differ, and Linux is the only one on which these are tested. */
export const HAS_SENDFILE = process.platform === "linux";

const IPPROTO_TCP = 6;
const TCP_CONGESTION = 13;

interface Calls {
  sendfile(socket: number, file: number, position: [number], length: number): number;
  setsockopt(socket: number, level: number, name: number, value: string, length: number): number;
}

let calls: Calls | undefined;

function load(): Calls {
  const koffi: typeof import("koffi") = createRequire(import.meta.url)("koffi");
  const libc = koffi.load(null);
  return {
    sendfile: libc.func("long sendfile(int socket, int file, long *position, size_t length)"),
    setsockopt: libc.func("int setsockopt(int socket, int level, int name, const char *value, int length)"),
  };
}

/** How many bytes the socket took. After an error that is none, and an ordinary write will tell what is wrong. */
export function sendfile(socket: number, file: number, position: number, length: number): number {
  return Math.max(0, (calls ??= load()).sendfile(socket, file, [position], length));
}

/** Where BBR is the default, it spaces packets out to spare a network, even on loopback. Reno, open to all, does not. */
export function stopPacing(socket: number): void {
  (calls ??= load()).setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, "reno", "reno".length);
}
