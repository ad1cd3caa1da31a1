// Installs the working tree in each way that the README names, outside the checkout, and uses what arrives.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";

const scratch = mkdtempSync(join(tmpdir(), "tidemark-package-"));
const repository = join(scratch, "repository");
const gitUrl = `git+file://${repository}`;

// `npm run` describes this checkout in its npm_* variables and puts its tools on the PATH. A user has neither.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)|^VITEST/.test(name)),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

// This signal ends every child process, so that none goes on running after a time-out.
const ended = new AbortController();
const start = (cwd: string, command: string, ...args: string[]) =>
  promisify(execFile)(command, args, { cwd, env, signal: ended.signal });
const run = async (...args: Parameters<typeof start>) => (await start(...args)).stdout;

const PROGRAM = `
import { NotEnoughReplicasError, startCluster } from "tidemark";

const cluster = await startCluster({ brokers: 1 });
await cluster.createTopic("orders", { replicas: [1] });
await cluster.createTopic("strict", { config: { "min.insync.replicas": 2 } });
const producer = cluster.producer({ retries: 0 });
const { offset } = await producer.send({ topic: "orders", value: "hello" });
const [record] = await cluster.consumer({ topics: ["orders"], "auto.offset.reset": "earliest" }).poll();
const refusal = await producer.send({ topic: "strict", value: "a" }).catch((error: unknown) => error);
console.log(offset.toFixed(), String(record?.value), refusal instanceof NotEnoughReplicasError);
await cluster.close();

// @ts-expect-error Types that had decayed to any would allow this.
export const misuse = () => cluster.powerOff(true);
`;

async function expectLibrary(project: string) {
  writeFileSync(join(project, "program.mts"), PROGRAM);
  const strictly = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  await run(project, resolve("node_modules/.bin/tsc"), ...strictly, "program.mts");
  expect(await run(project, "node", "program.mjs")).toBe("0 hello true\n");
}

/** `tidemark` holds the words that run the installed command, such as `npm start --`. */
async function expectCommand(cwd: string, ...tidemark: [string, ...string[]]) {
  const cluster = start(cwd, ...tidemark, "up", "--port", "0", "--brokers", "1", "--demo", "--json");
  try {
    const line = await Promise.race([new Promise((done) => cluster.child.stdout.once("data", done)), cluster]);
    const { dashboard } = JSON.parse(line);
    expect(await (await fetch(dashboard)).text()).toContain("<html");
    expect(await run(cwd, ...tidemark, "status")).toContain("demo-0");
    expect(await run(cwd, ...tidemark, "drill")).toContain("unclean-election");
  } finally {
    cluster.child.kill("SIGTERM");
    await cluster;
  }
}

function newProject(name: string): string {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  return project;
}

beforeAll(async () => {
  const files = (await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files.filter(existsSync)) cpSync(file, join(repository, file));
  await run(repository, "git", "init");
  await run(repository, "git", "add", ".");
  await run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test");
});
afterAll(() => {
  ended.abort();
  execFileSync("rm", ["-rf", scratch]);
});

test.concurrent("a fresh clone runs with npm start, and its tarball installs into a project", async () => {
  const clone = join(scratch, "clone");
  await run(scratch, "git", "clone", repository, clone);
  await expectCommand(clone, "npm", "start", "--silent", "--");
  const tarball = (await run(clone, "npm", "pack", "--silent")).trim();
  const project = newProject("from-tarball");
  await run(project, "npm", "install", join(clone, tarball));
  await expectLibrary(project);
  await expectCommand(project, "node_modules/.bin/tidemark");
});

test.concurrent("a git URL installs into a project", async () => {
  const project = newProject("from-git");
  await run(project, "npm", "install", gitUrl);
  await expectLibrary(project);
  await expectCommand(project, "node_modules/.bin/tidemark");
});

test.concurrent("a git URL installs globally", async () => {
  const prefix = join(scratch, "global");
  // Given the URL itself, npm builds the clone in global mode too, and two installs race for the same folder.
  const tarball = (await run(scratch, "npm", "pack", "--silent", gitUrl)).trim();
  await run(scratch, "npm", "install", "--global", "--prefix", prefix, tarball);
  await expectCommand(newProject("elsewhere"), join(prefix, "bin", "tidemark"));
});
