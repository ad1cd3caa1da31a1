// Installs one release of a library into .cache/real-bugs/, and gives the /bin/sh command that runs a service on it.
// Paths are relative to the root of the repository. Needs Python 3, micromamba, Go, Java 17 and Maven.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { GO_BUILD, pom } from "../../support/builds.ts";
import { run } from "../../support/programs.ts";

const SERVICES = join("test", "programs", "grades", "real-bugs");
const INSTALLED = join(".cache", "real-bugs");

/** The library under test, and then its companions. */
type Releases = [string, ...string[]];

/** Fills a folder, unless an earlier call filled it to the end with the same contents. */
async function cached(name: string, contents: string[], fill: (dir: string) => Promise<unknown>): Promise<string> {
  const dir = join(INSTALLED, name.replaceAll(/[^\w.]+/g, "-").replace(/^-/, ""));
  const stamp = join(dir, "installed.txt");
  const wanted = contents.join("\n");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return dir;
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir, { recursive: true });
  await fill(dir);
  writeFileSync(stamp, wanted);
  return dir;
}

/** `python` names a version from conda-forge, for a release that has no wheel for a newer one. */
export async function pip(service: string, requirements: Releases, python?: string): Promise<string> {
  const interpreter = python === undefined ? "python3" : await condaPython(python);
  const dir = await cached(requirements[0], [interpreter, ...requirements], (target) =>
    run([interpreter, "-m", "pip", "install", "--target", target, ...requirements]),
  );
  // -S keeps the machine's own packages out.
  return `exec env PYTHONPATH=${dir} ${interpreter} -S ${join(SERVICES, service)}`;
}

async function condaPython(version: string): Promise<string> {
  const packages = [`python=${version}`, "pip"];
  const dir = await cached(`python-${version}`, packages, (target) =>
    run(["micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix", resolve(target, "env"), ...packages]),
  );
  return join(dir, "env", "bin", "python");
}

/** `node` names a version from npm, for a release that needs a newer one than tidemark does. */
export async function npm(service: string, releases: Releases, node?: string): Promise<string> {
  const interpreter = node === undefined ? "node" : join(await npmPackages([`node@${node}`]), "node_modules/.bin/node");
  // The service is copied next to these releases. In its own folder it would import the repository's packages.
  const copy = join(await npmPackages(releases), service);
  copyFileSync(join(SERVICES, service), copy);
  return `exec ${interpreter} ${copy}`;
}

function npmPackages(releases: Releases): Promise<string> {
  return cached(releases[0], releases, (dir) => {
    writeFileSync(join(dir, "package.json"), '{ "private": true }');
    return run(["npm", "install", "--prefix", resolve(dir), "--no-audit", "--no-fund", ...releases], { cwd: dir });
  });
}

/** `service` is a folder with a main.go. */
export async function go(service: string, module: string, version: string): Promise<string> {
  const source = readFileSync(join(SERVICES, service, "main.go"), "utf8");
  const dir = await cached(`${service}-${version}`, [module, source], (cwd) => {
    writeFileSync(join(cwd, "main.go"), source);
    writeFileSync(join(cwd, "go.mod"), `module billing\n\ngo 1.24.0\n\nrequire ${module} v${version}\n`);
    return run([...GO_BUILD, "-mod=mod", "-o", "billing", "."], { cwd });
  });
  return `exec ${join(dir, "billing")}`;
}

/** Each of `artifacts` is `group:artifact:version`. */
export async function maven(service: string, artifacts: Releases): Promise<string> {
  const source = join(SERVICES, service);
  const name = artifacts[0].split(":").slice(1).join("-");
  const dir = await cached(name, [...artifacts, readFileSync(source, "utf8")], async (cwd) => {
    writeFileSync(join(cwd, "pom.xml"), pom(artifacts));
    await run(["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=."], { cwd });
    await run(["javac", "-proc:none", "-cp", join(cwd, "*"), "-d", cwd, source]);
  });
  return `exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '${dir}:${dir}/*' ${basename(service, ".java")}`;
}
