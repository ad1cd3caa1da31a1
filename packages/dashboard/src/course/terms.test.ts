import { expect, test } from "vitest";
import { readCourse } from "../node/course-files.ts";
import { GLOSSARY, termOfSetting } from "../page/glossary/glossary.ts";

const files = readCourse();
const LINK = /\[([^\]]+)\]\(([\w-]+)\)/g;

const texts = (node) =>
  typeof node !== "object" || !node ? [] : [...("zh" in node ? [node] : []), ...Object.values(node).flatMap(texts)];

test("both languages name the same terms and settings, and every term is explained", () => {
  const marked = (text) => (text.match(/`[^`]+`|(?<=\]\()[^)]+/g) ?? []).sort();
  expect(texts(files).length).toBeGreaterThan(100);
  for (const { en, zh } of texts(files)) {
    expect(marked(zh), en).toEqual(marked(en));
    expect(zh, en).toMatch(/\p{Script=Han}/u);
    expect(marked(en).filter((one) => !one.startsWith("`") && !(one in GLOSSARY))).toEqual([]);
  }
});

test("every setting that a lesson shows or an incident offers has a term", () => {
  const shown = files.lessons.flatMap(({ dependsOn }) => dependsOn);
  const offered = files.incidents.flatMap(({ knobs }) => Object.keys(knobs));
  expect([...shown, ...offered].filter((name) => !termOfSetting(name))).toEqual([]);
});

/** The ledger's columns have everyday names, which the lessons also use in their everyday sense. */
const EVERYDAY = ["sent", "refused", "unknown", "skipped", "missed"];

test.each(["en", "zh"])("in %s, no lesson uses a term before a dotted word has explained it", (language) => {
  const explained = new Set(EVERYDAY);
  const early = [];
  for (const { id, idea, dependsOn, scenes, question, mistakes, rule, tries, turn } of files.lessons) {
    // The settings stand beside the idea, and each is a dotted word.
    for (const name of dependsOn) explained.add(termOfSetting(name));
    for (const { [language]: text } of texts([idea, scenes, question, mistakes, rule, tries, turn])) {
      for (const [, , term] of text.matchAll(LINK)) explained.add(term);
      for (const [term, { [language]: entry }] of Object.entries(GLOSSARY)) {
        // A Chinese name may have the English one behind it, in brackets.
        const name = entry[0].replace(/（.*/, "");
        const use = new RegExp(`(?<![a-z.])${name}s?(?![a-z]|\\.[a-z])`, "i");
        if (!explained.has(term) && use.test(text.replaceAll(LINK, ""))) early.push(`${id}: ${name}`);
      }
    }
  }
  expect(early).toEqual([]);
});
