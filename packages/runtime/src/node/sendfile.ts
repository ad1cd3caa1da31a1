// Node has no call for sendfile(2), which moves bytes from a file to a socket inside the kernel. koffi can call it.
import { createRequire } from "node:module";

type SystemCall = (socket: number, file: number, position: [number], length: number) => number;

/** Undefined until a broker first needs the call, and null if this machine cannot make it. */
let systemCall: SystemCall | null | undefined;

function load(): SystemCall | null {
  // Other systems have a sendfile with other arguments, and only Linux's is tested.
  if (process.platform !== "linux") return null;
  try {
    const koffi: typeof import("koffi") = createRequire(import.meta.url)("koffi");
    return koffi.load(null).func("long sendfile(int socket, int file, long *position, size_t length)");
  } catch {
    // koffi is native code, which may be missing or built for another system. Ordinary reads give the same bytes.
    return null;
  }
}

export function canSendfile(): boolean {
  if (systemCall === undefined) systemCall = load();
  return systemCall !== null;
}

/** Returns how many bytes the socket took. After an error it returns 0, and an ordinary write will report the error. */
export function sendfile(socket: number, file: number, position: number, length: number): number {
  return Math.max(0, systemCall!(socket, file, [position], length));
}
