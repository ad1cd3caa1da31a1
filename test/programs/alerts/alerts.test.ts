// Needs promtool, which comes with Prometheus.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startCluster } from "@tidemark/cli";

const RULES = "monitoring/alerts.yml";

function promtool(args: string[], input?: string) {
  const { error, status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
  if (error)
    throw new Error("Cannot run promtool. Install Prometheus: apt install prometheus, or brew install prometheus.");
  return { status, output: stdout + stderr };
}

const names = (text: string): string[] => [...new Set(text.match(/\b(kafka|tidemark|process)_\w+/g))].toSorted();

test("the rules are well formed", () => {
  const { status, output } = promtool(["check", "rules", "--lint-fatal", RULES]);
  expect(status, output).toBe(0);
});

test("each alert stays quiet, fires and ends when it should", () => {
  const { status, output } = promtool(["test", "rules", "test/programs/alerts/rules.yml"]);
  expect(status, output).toBe(0);
});

test("a new cluster serves clean metrics: all that the rules read, and exactly those in the manual", async () => {
  await using cluster = await startCluster({ brokers: 1 });
  const { brokers, controller } = cluster.status();
  const scrape = async (url: string) => (await fetch(url)).text();
  await scrape(brokers[0].metrics);
  await cluster.createTopic("orders");
  const pages = await Promise.all([brokers[0].metrics, `${controller.url}/metrics`].map(scrape));
  for (const page of pages) expect(promtool(["check", "metrics"], page)).toEqual({ status: 0, output: "" });

  const lines = (pattern: RegExp) => pages.join("\n").match(pattern).join("\n");
  expect(names(lines(/^\w+/gm))).toEqual(expect.arrayContaining(names(readFileSync(RULES, "utf8"))));
  expect(names(readFileSync("docs/deployment.md", "utf8"))).toEqual(names(lines(/^# TYPE .*/gm)));
});
