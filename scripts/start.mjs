// `npm start` runs the demo, and `npm start -- COMMAND` any other command, from source as it is now.
// package.json runs this with `exec`: a shell in between would keep a SIGTERM sent to npm from reaching the cluster.
await import("./install.mjs");
await import("./build.mjs");
// esbuild's helper process would otherwise live as long as the cluster.
await (await import("esbuild")).stop();

const [first] = process.argv.slice(2);
const isForDemo = first === undefined || (first.startsWith("-") && !["-h", "--help", "--version"].includes(first));
if (isForDemo) process.argv.splice(2, 0, "up", "--demo");
await import("../dist/cli.js");
