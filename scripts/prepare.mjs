// npm runs this after an install in a clone, before packing, and inside an install from git.
await import("./install.mjs");
await import("./build.mjs");
await import("./emit-types.mjs");
