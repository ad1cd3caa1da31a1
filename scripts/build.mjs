// Bundles the workspaces into dist/.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

// These are loaded as a process starts, and finding their hundreds of files takes longer than running them.
// Import zod with `* as z`: its own `z` brings every locale along.
const INLINED = ["dot-properties", "fastest-levenshtein", "fastify", "p-limit", "pino", "wrap-ansi", "yargs", "zod"];
// Parts of fastify that tidemark never loads: it checks requests with zod, and tests over real sockets.
// package.json holds the last at 6.6, since later ones bring a package that warns on Node 20.
const UNUSED = ["@fastify/ajv-compiler", "@fastify/fast-json-stringify-compiler", "light-my-request"];

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: {
    cli: "packages/cli/src/cli.ts",
    library: "packages/cli/src/library.ts",
    "broker-child": "packages/cli/src/children/broker.ts",
    "controller-child": "packages/cli/src/children/controller.ts",
    "replay-child": "packages/cli/src/children/replay.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: [...Object.keys(dependencies).filter((name) => !INLINED.includes(name)), ...UNUSED],
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
  metafile: true,
  write: false,
});

// The live view and the reports are one page, which takes these two files inline.
const page = await build({
  absWorkingDir: root,
  entryPoints: ["packages/dashboard/src/page/main.tsx", "packages/dashboard/src/page/styles/page.css"],
  entryNames: "page",
  outdir: "dist",
  bundle: true,
  minify: true,
  logOverride: { "empty-import-meta": "silent" },
  // The page takes a few pure functions from other packages, and nothing that these imports belong to.
  external: ["node:*", ...Object.keys(dependencies)],
  target: ["chrome123", "firefox120", "safari17.5"],
  // A report travels alone, so the notice travels in it.
  banner: { js: `/*! Includes Preact.\n${readFileSync(`${root}node_modules/preact/LICENSE`, "utf8")}*/` },
  write: false,
});

// `npm start -- status` builds beside a running cluster, which still loads files from dist/. So none is deleted,
// and none is touched unless it has changed.
mkdirSync(`${root}dist`, { recursive: true });
for (const { path, contents, text } of [...outputFiles, ...page.outputFiles]) {
  if (existsSync(path) && readFileSync(path).equals(contents)) continue;
  writeFileSync(path, contents, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

const inlinedFolders = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const licences = [...new Set(inlinedFolders)].toSorted().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${root}${folder}/package.json`, "utf8"));
  const files = readdirSync(root + folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${root}${folder}/${file}`, "utf8"))];
});
writeFileSync(`${root}dist/THIRD-PARTY-LICENSES.txt`, licences.flat().join("\n\n"));
