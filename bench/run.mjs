// Node 20 cannot run TypeScript, so the benchmark is bundled first.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
await build({
  entryPoints: ["bench/main.ts"],
  outfile: ".cache/bench.mjs",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // The packages find the brokers' bundles and the drills from where they run, which is dist/.
  define: { "import.meta.url": JSON.stringify(new URL("../dist/cli.js", import.meta.url)) },
  external: [...Object.keys(dependencies), "kafkajs"],
});
await import(new URL("../.cache/bench.mjs", import.meta.url).href);
