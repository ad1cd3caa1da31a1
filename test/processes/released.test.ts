// Programs written against release 0.1 keep working: names may be added, and none may go.
// The flags are held beside the commands, in packages/cli/src/commands/index.test.ts.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import * as library from "@tidemark/cli";
import { loadDrill } from "@tidemark/drills/node";
import { adminConfigs, consumerConfigs, producerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import { testInSimulator } from "../support/in-simulator.ts";
import released from "../fixtures/release-0.1/surface.json" with { type: "json" };
import { launch, scratchFolder, up } from "../support/command.ts";
import { exportsOf, gone, keysOf, liveSurface, simulatedJson, typeNamesIn } from "../support/surface.ts";

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const DRILLS = path("../fixtures/release-0.1/drills");
const run = (args, input) => launch(args, input).ended;

test("a name that goes is noticed, and one that comes is not", () => {
  const then = { json: keysOf({ runs: [{ why: "" }] }) };
  expect(gone(then, { json: keysOf({ runs: [{ why: "", cause: {} }], more: 1 }) })).toEqual([]);
  expect(gone(then, { json: keysOf({ runs: [{ cause: {} }] }) })).toEqual(["json: .runs[].why"]);
});

test("the library keeps its exports, methods and types", async () => {
  await using cluster = await library.startCluster({ brokers: 1 });
  const now = {
    exports: exportsOf(library),
    types: typeNamesIn(readFileSync(path("../../packages/cli/src/library.ts"), "utf8")),
    cluster: [
      ...Object.keys(cluster),
      ...Object.keys(cluster.topic("t")).map((key) => `topic().${key}`),
      ...keysOf(cluster.status(), "status()"),
    ],
  };
  expect(gone(released.library, now)).toEqual([]);
});

test("every config keeps its name", () => {
  const definitions = {
    Topics: topicConfigs,
    Brokers: serverConfigs,
    Controller: serverConfigs,
    Producer: producerConfigs,
    Consumer: consumerConfigs,
    Admin: adminConfigs,
  };
  const now = Object.fromEntries(Object.entries(definitions).map(([part, configs]) => [part, Object.keys(configs)]));
  expect(gone(released.configs, now)).toEqual([]);
});

test("drill, matrix and explore keep their JSON keys", async () => {
  expect(gone(released.simulated, await simulatedJson(run, DRILLS))).toEqual([]);
});

test("a running cluster keeps its routes, and its commands their JSON keys", async () => {
  const dir = scratchFolder();
  const { status, child, ended } = await up(dir, "--port", 0, "--brokers", 2);
  expect(gone(released.live, await liveSurface(run, dir, status))).toEqual([]);
  child.kill("SIGINT");
  await ended;
});

test("every built-in drill keeps its name", () => {
  expect(readdirSync(DRILLS)).toHaveLength(20);
  expect(readdirSync(DRILLS).filter((file) => !existsSync(path(`../../drills/${file}`)))).toEqual([]);
});

// simulated-drills.test.ts runs those that have not changed since.
for (const file of readdirSync(DRILLS)) {
  const today = path(`../../drills/${file}`);
  const isSame = existsSync(today) && readFileSync(today).equals(readFileSync(`${DRILLS}/${file}`));
  if (!isSame) testInSimulator(loadDrill(`${DRILLS}/${file}`));
}
