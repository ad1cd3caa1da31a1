// A command never overwrites a user's file by mistake, and never acts on a cluster that the user did not name.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startCluster } from "@tidemark/cli";
import { inProcess, scratchFolder, tidemark, up } from "../support/command.ts";

const CONFIG = "default.replication.factor=2\nmin.insync.replicas=2\n";
const EXPLORE = "explore --goal outage --no-remedies --seconds 170";

/** Makes a folder with some files. In the words given to `run`, an @ stands for that folder. */
function inFolder(command) {
  const folder = scratchFolder();
  const path = (name: string) => join(folder, name);
  writeFileSync(path("config.xml"), CONFIG);
  writeFileSync(path("drill.html"), "steps: [produce: 1]\n");
  symlinkSync(path("config.xml"), path("link.html"));
  const run = (words: string) => command(...words.split(" ").map((word) => word.replace(/^@/, `${folder}/`)));
  return { run, read: (name: string) => readFileSync(path(name), "utf8") };
}

test.for([
  [`${EXPLORE} --out @config.xml`, "is not empty"],
  [`${EXPLORE} --config @config.xml --out @link.html --force`, "This command reads"],
  ["check --bootstrap-server 127.0.0.1:1 --topic t --out @config.xml", "is not empty"],
  ["check --command-config @config.xml --topic t --out @config.xml --force", "This command reads"],
  ["drill min-isr --config @config.xml --junit @config.xml", "This command reads"],
  ["drill @drill.html --report @drill.html", "This command reads"],
  ["matrix --config @config.xml --report @link.html", "This command reads"],
  ["grade --exec true --reads t --prints --config @config.xml --junit @config.xml", "This command reads"],
])("%s is refused before it starts", async ([words, message]) => {
  const { run, read } = inFolder(inProcess);
  expect(await run(words)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(read("config.xml")).toBe(CONFIG);
});

test("--force replaces a file that the command does not read", async () => {
  const { run, read } = inFolder(tidemark);
  await run(`${EXPLORE} --config @config.xml --out @drill.html --force`);
  expect(read("drill.html")).toContain("Found by tidemark explore");
});

test("a copy of a running cluster's folder does not lead to that cluster, and a link to the folder does", async () => {
  const [dir, copy, link] = ["cluster", "copy", "link"].map((name) => join(scratchFolder(), name));
  const cluster = await up(dir, "--port", 0, "--brokers", 1);
  cpSync(dir, copy, { recursive: true });
  symlinkSync(dir, link);
  expect(await inProcess("kill", 1, "--dir", copy)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No cluster"),
  });
  expect((await inProcess("kill", 1, "--dir", link)).stdout).toBe("broker 1 is killed\n");
  cluster.child.kill("SIGINT");
  await cluster.ended;
});

test("a missing TMPDIR is named", async ({ onTestFinished }) => {
  vi.stubEnv("TMPDIR", join(scratchFolder(), "gone"));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(startCluster()).rejects.toMatchObject({
    name: "BadInputError",
    message: expect.stringContaining("Set TMPDIR"),
  });
});
