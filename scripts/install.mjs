// Installs the dependencies of a fresh clone, so that `npm start` and `npm test` need no step before them.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import "./platform.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

if (!["esbuild", "typescript", "@tidemark/cli"].every((name) => existsSync(`${root}node_modules/${name}`))) {
  // Inside a global install from git, npm hands down global mode and leaves out the tools that the build needs.
  const local = ["--global=false", "--prefix", root, "--include=dev"];
  // npm's report goes to standard error, so that `npm start -- --json` prints nothing else on standard output.
  execFileSync("npm", ["ci", ...local, "--ignore-scripts", "--no-audit", "--no-fund", "--dry-run=false"], {
    cwd: root,
    stdio: ["ignore", 2, 2],
  });
}
