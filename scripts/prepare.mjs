// npm runs this after an install in a clone, before packing, and inside an install from git.
import { rmSync } from "node:fs";

await import("./install.mjs");
// What earlier builds have left must not be packed.
rmSync(new URL("../dist", import.meta.url), { recursive: true, force: true });
await import("./build.mjs");
await import("./emit-types.mjs");
