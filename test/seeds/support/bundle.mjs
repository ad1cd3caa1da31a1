import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

/** Bundles a suite's trial, with the guard of the mutant `name` undone if there is one. Returns the bundle's URL. */
export async function bundle({ name: suite, trial, mutants }, name) {
  const outfile = `${root}.cache/${suite}/${name ?? "intact"}.mjs`;
  let isMutated = false;
  const mutate = (bundler) => {
    const { file, guard, without } = mutants[name];
    bundler.onLoad({ filter: new RegExp(`${file}$`) }, ({ path }) => {
      const parts = readFileSync(path, "utf8").split(guard);
      isMutated = parts.length === 2;
      return { contents: parts.join(without), loader: "ts" };
    });
  };
  await build({
    entryPoints: [fileURLToPath(trial)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: Object.keys(dependencies),
    plugins: name ? [{ name, setup: mutate }] : [],
  });
  if (name && !isMutated) throw new Error(`${mutants[name].file} must hold the guard of ${name} exactly once`);
  return pathToFileURL(outfile).href;
}
