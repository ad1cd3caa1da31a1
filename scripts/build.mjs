// Bundles the workspaces into dist/. Third-party dependencies stay outside, since some load native code.
import { readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: {
    cli: "packages/cli/src/cli.ts",
    library: "packages/cli/src/library.ts",
    "broker-child": "packages/cli/src/children/broker.ts",
    "controller-child": "packages/cli/src/children/controller.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(dependencies),
});
