import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export const run = promisify(execFile);
export const WRITES = ["--writes", "invoices"];
export const REPEATS = Number(process.env.ROUNDS ?? 1) - 1;
const [VENV, KEPT] = [".cache/examples/python", ".cache/grades"];

/** Grades a service that reads orders. The report is kept in .cache/grades, for when a grade is not the right one. */
export async function grade(service: string | { exec: string; heapMiB: number }, ...more: string[]) {
  const [exec, flags] =
    typeof service === "string" ? [service, []] : [service.exec, [`--max-old-space-size=${service.heapMiB}`]];
  const value = more.includes("--value") || more.includes("--inputs") ? [] : ["--value", '{"order":"{id}"}'];
  const args = ["grade", "--exec", exec, "--reads", "orders", ...value, "--json", ...more];
  const startedAt = performance.now();
  const ended = await run(process.execPath, [...flags, "dist/cli.js", ...args], { maxBuffer: Infinity }).catch(
    (failure) => failure,
  );
  const { code = 0, stdout, stderr } = ended;
  mkdirSync(KEPT, { recursive: true });
  writeFileSync(`${KEPT}/${exec.replace(/\W+/g, "-").slice(0, 200)}.json`, stdout);
  return { code, stderr, seconds: (performance.now() - startedAt) / 1000, ...JSON.parse(stdout) };
}

/** Every run of one kind, such as "missedRuns", in the failures that were tried. */
export const runsOf = ({ drills }, kind: string) =>
  drills.filter(({ tried }) => tried).flatMap(({ apps }) => Object.values(apps).flatMap((app) => app[kind]));

/** The processes that still run in these process groups. `groups` has the id of one group on each line. */
export async function livingIn(groups: string): Promise<string[][]> {
  const { stdout } = await run("ps", ["-A", "-o", "pgid=,stat="]);
  const all = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  return all.filter(([group, state]) => groups.split("\n").includes(group!) && !state!.startsWith("Z"));
}

/** Makes a folder that is deleted when the test ends. */
export function scratch({ onTestFinished }): string {
  const folder = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

let installing: Promise<string> | undefined;

/** Resolves with an interpreter that has the examples' libraries. */
export function python(): Promise<string> {
  return (installing ??= (async () => {
    if (!existsSync(`${VENV}/bin/pip`)) await run("python3", ["-m", "venv", VENV]);
    await run(`${VENV}/bin/pip`, ["install", "--no-compile", "-r", "examples/python/requirements.txt"]);
    return `${VENV}/bin/python`;
  })());
}

let building: Promise<string> | undefined;

/** Resolves with the command that runs the Spring Boot example. */
export function spring(): Promise<string> {
  const command = "java -XX:TieredStopAtLevel=1 -jar examples/spring/target/billing.jar";
  return (building ??= run("mvn", ["-q", "-f", "examples/spring", "package"]).then(() => command));
}
