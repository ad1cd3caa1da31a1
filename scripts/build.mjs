// Bundles the workspaces into dist/.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

// These packages go into the bundle. They load as a process starts, and finding their hundreds of files would take
// longer than running them. Import zod with `* as z`, since its own `z` brings every locale into the bundle.
const INLINED = ["dot-properties", "fastest-levenshtein", "fastify", "p-limit", "pino", "wrap-ansi", "yargs", "zod"];
// Parts of fastify that tidemark never loads: it checks requests with zod, and tests over real sockets.
// package.json pins light-my-request to 6.6, since later versions bring a package that warns on Node 20.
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

const BROWSERS = ["chrome123", "firefox120", "safari17.5"];

// The live view, the course and the reports are one page, which takes these two files inline.
const page = await build({
  absWorkingDir: root,
  entryPoints: ["packages/dashboard/src/page/main.tsx", "packages/dashboard/src/page/styles/page.css"],
  entryNames: "page",
  outdir: "dist",
  bundle: true,
  minify: true,
  logOverride: { "empty-import-meta": "silent" },
  // The page takes only a few pure functions from other packages, so the code that needs these imports is dropped.
  external: ["node:*", ...Object.keys(dependencies)],
  target: BROWSERS,
  metafile: true,
  write: false,
});

const standIn = (name) => `./packages/dashboard/src/worker/stand-ins/${name}.ts`;

// The page's Web Worker: the simulator, with the real controller, broker and clients in it.
const worker = await build({
  absWorkingDir: root,
  entryPoints: { "page-worker": "packages/dashboard/src/worker/main.ts" },
  outdir: "dist",
  bundle: true,
  minify: true,
  logOverride: { "empty-import-meta": "silent" },
  inject: [standIn("globals")],
  alias: {
    "node:path": "path-browserify",
    "node:assert/strict": standIn("assert"),
    "node:zlib": standIn("codecs"),
    "node:module": standIn("codecs"),
    "@node-rs/crc32": standIn("crc32"),
    "hdr-histogram-js/dist/JsHistogramFactory.js": "./node_modules/hdr-histogram-js/dist/JsHistogramFactory.js",
    "hdr-histogram-js": standIn("histogram"),
    // The page's Content-Security-Policy forbids eval.
    msgpackr: "msgpackr/index-no-eval",
  },
  target: BROWSERS,
  metafile: true,
  write: false,
});

/** The licence of each package that went into a bundle. */
function licencesOf({ outputs }) {
  const used = Object.values(outputs).flatMap(({ inputs }) => Object.entries(inputs));
  const folders = used.flatMap(([path, { bytesInOutput }]) =>
    bytesInOutput > 0 ? (/^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []) : [],
  );
  const licences = [...new Set(folders)].toSorted().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${root}${folder}/package.json`, "utf8"));
    const files = readdirSync(root + folder).filter((file) => /^licen[cs]e/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(`${root}${folder}/${file}`, "utf8")),
    ];
  });
  return licences.flat().join("\n\n");
}

/** A saved page is one file, so its scripts carry the licences. They are inlined, and must not close their element. */
function forPage({ outputFiles, metafile }) {
  return outputFiles.map(({ path, text: bundled }) => {
    const text = path.endsWith(".js")
      ? `/*! Includes:\n${licencesOf(metafile).replaceAll("*/", "* /")}*/\n${bundled}`
      : bundled;
    if (/<!--|<\/script/i.test(text)) throw new Error(`${path} holds markup that would end its element.`);
    return { path, text, contents: Buffer.from(text) };
  });
}

// `npm start -- status` builds beside a running cluster, which still loads files from dist/. So no file is deleted,
// and no file is written unless it has changed.
mkdirSync(`${root}dist`, { recursive: true });
for (const { path, contents, text } of [...outputFiles, ...forPage(page), ...forPage(worker)]) {
  if (existsSync(path) && readFileSync(path).equals(contents)) continue;
  writeFileSync(path, contents, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

writeFileSync(`${root}dist/THIRD-PARTY-LICENSES.txt`, licencesOf(metafile));
