// Writes the library's declarations to dist/types.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const types = join(root, "dist/types");

rmSync(types, { recursive: true, force: true });
execFileSync(join(root, "node_modules/.bin/tsc"), ["--project", join(root, "scripts/tsconfig.types.json")], {
  stdio: ["ignore", 2, 2],
});

// The workspaces are not published, so imports between them become relative ones.
for (const name of readdirSync(types, { recursive: true }).filter((file) => file.endsWith(".d.ts"))) {
  const path = join(types, name);
  const text = readFileSync(path, "utf8")
    .replace(
      /"@tidemark\/(\w+)(?:\/([^"]+))?"/g,
      (_, workspace, entry = "") => `"./${relative(dirname(path), join(types, workspace, "src", entry, "index"))}.js"`,
    )
    .replace(/"(\.[^"]*)\.ts"/g, '"$1.js"');
  writeFileSync(path, text);
}
