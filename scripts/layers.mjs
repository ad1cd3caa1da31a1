// The linter's rule for imports between packages. docs/architecture.md draws the same layers.
import { dirname, resolve } from "node:path";

/** A package imports only from the layers before its own. */
const LAYERS = [
  ["runtime"],
  ["protocol"],
  ["metadata"],
  ["client", "wording"],
  ["controller", "broker"],
  ["cluster"],
  ["ledger"],
  ["drills"],
  ["simulator"],
  ["dashboard", "grade", "check"],
  ["cli"],
];

/** Replication and the log can be read without these folders of the broker. */
const FEATURES = /\/broker\/src\/(admin|compaction|coordinator|groups|requests|transactions)\//;
const CORE = /\/broker\/src\/(replication|log)\//;

const layerOf = (name) => LAYERS.findIndex((layer) => layer.includes(name));
const sourceOf = (path) => /\/packages\/(\w+)\/src\/(?!.*\/packages\/)/.exec(path)?.[1];

function problemWith(file, specifier) {
  const [own, isTest] = [sourceOf(file), file.endsWith(".test.ts")];
  if (specifier.startsWith(".")) {
    const path = resolve(dirname(file), specifier);
    const other = sourceOf(path);
    if (other && !file.includes(`/packages/${other}/`)) return `Import it from "@tidemark/${other}".`;
    return !isTest && CORE.test(file) && FEATURES.test(path) ? "Replication and the log import no feature." : undefined;
  }
  const [scope, other, ...inside] = specifier.split("/");
  if (scope !== "@tidemark") return undefined;
  if (!["", "node"].includes(inside.join("/"))) return `Import it from "@tidemark/${other}" or its "/node".`;
  return own && !isTest && layerOf(other) >= layerOf(own)
    ? `${own} lies below ${other}, and cannot use it.`
    : undefined;
}

const imports = {
  create(context) {
    const check = ({ source }) => {
      const message = typeof source?.value === "string" && problemWith(context.filename, source.value);
      if (message) context.report({ node: source, message });
    };
    const kinds = ["ImportDeclaration", "ImportExpression", "ExportNamedDeclaration", "ExportAllDeclaration"];
    return Object.fromEntries(kinds.map((kind) => [kind, check]));
  },
};

export default { meta: { name: "layers" }, rules: { imports } };
