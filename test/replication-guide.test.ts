import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { builtInDrillNames } from "@tidemark/lab/node/drill-files";

const read = (path) => readFileSync(new URL(`../docs/${path}`, import.meta.url), "utf8");

test("each function that the guide links to is in the file that it names", () => {
  const links = [...read("replication.md").matchAll(/\[`(\w+)`\]\((\.\.\/packages\/.+?)\)/g)];
  expect(links.length).toBeGreaterThan(10);
  for (const [, name, path] of links)
    expect(read(path), path).toMatch(new RegExp(`(function|class|private|^ ) ${name}\\b`, "m"));
});

test("the guide and the manual name every built-in drill", () => {
  for (const page of ["replication.md", "drills.md"]) {
    expect(
      builtInDrillNames().filter((name) => !read(page).includes(`${name}\``)),
      page,
    ).toEqual([]);
  }
});
