// The page with long names, many brokers and long logs, measured on a phone, a tablet and a laptop.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, tidemark } from "../../support/command.ts";
import {
  cutShort,
  hardToClick,
  overlaps,
  resize,
  scrollingBoxes,
  smallestText,
  stickingOut,
} from "./support/geometry.ts";
import { launchBrowser } from "./support/launch.mjs";
import { button, courseFile, expectToFit, open, packed, PHONE, region } from "./support/open-page.ts";

const WIDTHS = [390, 800, 1440];

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

/** Opens a drill's report at a step, which by default is its last. */
async function report(drill: object, step = 999): Promise<Page> {
  const dir = scratchFolder();
  const [file, out] = [join(dir, "drill.yaml"), join(dir, "out.html")];
  writeFileSync(file, JSON.stringify(drill));
  expect(await tidemark("drill", file, "--simulate", "--no-remedies", "--report", out)).toMatchObject({ code: 0 });
  const page = await open(browser, `${pathToFileURL(out).href}#?step=${step}`, PHONE);
  await page.locator(".logs").waitFor();
  return page;
}

async function sandbox(drill: object): Promise<Page> {
  const page = await open(browser, `${await courseFile()}#sandbox?drill=${packed(drill)}`, PHONE);
  await page.locator('main[aria-busy="false"] .logs').waitFor();
  return page;
}

async function atEveryWidth(page: Page, check: (width: string) => Promise<void>) {
  for (const width of WIDTHS) {
    await resize(page, width);
    await check(`at ${width} px`);
  }
}

const group = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
const longName = (start: string, length = 249) => start.padEnd(length, "_settlement_requests");

test("long names stay inside their cards, and a partition's number stays in sight", async () => {
  const [topic, member] = [longName("payments"), longName("member")];
  const drill = {
    name: longName("drill"),
    about: longName("about"),
    racks: { [longName("rack", 63)]: [1, 2], west: [3] },
    topics: { [topic]: { partitions: 2 }, "payments.settlement.requests": { partitions: 2 } },
    producers: { [longName("producer")]: { acks: 1 } },
    steps: [{ join: member }, { produce: 4 }, { commit: member }],
  };
  /** Lists the partition names whose last digit is covered by something else. */
  const hiddenNumbers = (page: Page) =>
    page.locator(".headline h2, .headline .choice button").evaluateAll((all) =>
      all.flatMap((name) => {
        name.scrollIntoView({ block: "center" });
        const texts = document.createTreeWalker(name, NodeFilter.SHOW_TEXT);
        const [last, digit] = [texts.lastChild() as Text, new Range()];
        digit.setStart(last, last.length - 1);
        digit.setEnd(last, last.length);
        const { x, y, width, height } = digit.getBoundingClientRect();
        return name.contains(document.elementFromPoint(x + width / 2, y + height / 2)) ? [] : name.textContent;
      }),
    );
  for (const page of [await report(drill), await sandbox(drill)]) {
    await atEveryWidth(page, async (width) => {
      await expectToFit(page);
      expect(await stickingOut(page, ".card :not(.logs, .logs *, .long-name *)", ".card"), width).toEqual([]);
      expect(await stickingOut(page, ".replica-label :is(h3, li, .long-name)", ".replica-label"), width).toEqual([]);
      expect(await hiddenNumbers(page), width).toEqual([]);
      expect((await page.locator(".headline p").boundingBox()).width, width).toBeGreaterThan(200);
    });
  }
});

const TROUBLES = [{ "drop-acks": 2 }, { "slow-disk": [2, 100] }, { pause: 2 }];

async function expectReadableMap(page: Page, width: string) {
  expect(await smallestText(page, ".map text"), width).toBeGreaterThanOrEqual(10);
  expect(await overlaps(page, ".map", ".node rect, .link circle, .message rect"), width).toEqual([]);
  expect(await stickingOut(page, ".map :is(rect, text)", ".map"), width).toEqual([]);
  await expectToFit(page);
}

test("a report's map of six brokers in racks can be read, and tells all of a broker's troubles", async () => {
  const racks = { "eu-central-1-zone-a": [1, 4], "eu-central-1-zone-b": [2, 5], "eu-central-1-zone-c": [3, 6] };
  const page = await report({ racks, steps: [...TROUBLES, { cut: [1, 3] }, { until: { fenced: 2 } }] }, 5);
  await atEveryWidth(page, (width) => expectReadableMap(page, width));
  expect(await page.locator(".node.paused").textContent()).toMatch(/paused.*fenced.*drops acks.*slow disk/);
  expect(await page.locator(".map .rack text").allTextContents()).toEqual(
    ["a", "b", "c"].map((zone) => expect.stringMatching(`-${zone}$`)),
  );
});

test.each([3, 20])("with %i brokers and messages on their way, every link can be clicked", async (brokers) => {
  const steps = [...TROUBLES, { isolate: 3 }, { at: 900, produce: 1 }, { at: 900.5 }];
  const page = await sandbox({ brokers, steps });
  await page.getByLabel("Heartbeats and empty fetches").check();
  await expect.poll(() => page.locator(".map .message rect").count()).toBeGreaterThan(2);
  await atEveryWidth(page, async (width) => {
    await expectReadableMap(page, width);
    expect(await hardToClick(page, ".map [role=button]", 14), width).toEqual([]);
    expect(await page.locator(".link circle").count(), width).toBe(await page.locator("path.link").count());
    expect(await cutShort(page, ".node-actions button"), width).toEqual([]);
  });
});

test("short values are whole, a long one looks cut, and no two values look alike", async () => {
  const values = ["d100", "d1000", "d10000", "a", "a]", "a ", "null", "", '{"order":"1041"}'];
  const tombstone = { produce: { count: 1, key: "k", tombstone: true } };
  const steps = [{ produce: 20 }, ...values.map((value) => ({ produce: { count: 1, value } })), tombstone];
  const page = await report({ brokers: 1, steps });
  await atEveryWidth(page, async (width) => {
    expect(await cutShort(page, ".log .record b"), width).toEqual(['{"order":"1041"}']);
    expect(await smallestText(page, ".log .record b"), width).toBeGreaterThanOrEqual(10);
  });
  const looks = await page.locator(".log .record b").evaluateAll((all) =>
    all.map((one) => {
      const { fontStyle, textOverflow } = getComputedStyle(one);
      return { text: one.textContent, fontStyle, textOverflow };
    }),
  );
  expect(looks.slice(-7)).toMatchObject([
    { text: "a" },
    { text: "a]" },
    { text: "a␣" },
    { text: "null", fontStyle: "normal" },
    { text: "empty", fontStyle: "italic" },
    { text: '{"order":"1041"}', textOverflow: "ellipsis" },
    { text: "null", fontStyle: "italic" },
  ]);
  await button(page, "Offset 27, epoch 0, committed: (empty: 0 bytes)").waitFor();
  await button(page, "Offset 29, epoch 0, committed: (null: no value at all)").click();
  expect(await page.locator(".inspector > code").textContent()).toBe("(null: no value at all)");
});

test("a log that scrolls says how many records are out of sight, and on which side", async () => {
  const page = await report({ brokers: 1, steps: [{ produce: 15 }] });
  const outOfSight = (side: "left" | "right") =>
    page.locator(".log .record").evaluateAll((all, side) => {
      const [limit, sign] = [
        document.querySelector(".log-window").getBoundingClientRect()[side],
        side === "left" ? -1 : 1,
      ];
      return all.filter((one) => (one.getBoundingClientRect()[side] - limit) * sign > 1).length;
    }, side);
  const signs = () => page.getByRole("button", { name: /more records?/ }).allTextContents();
  await expect.poll(signs).toEqual([`◀ ${await outOfSight("left")} more records`]);
  await button(page, /^◀/).click();
  await expect.poll(() => outOfSight("left")).toBe(0);
  await expect.poll(signs).toEqual([`${await outOfSight("right")} more records ▶`]);
  await resize(page, 1440);
  expect(await signs()).toEqual([]);
});

test("every box that scrolls has a sign on each side where there is more", async () => {
  const expectSigns = async (page: Page, names: string[]) => {
    for (const share of [0, 0.5, 1]) {
      await page.locator("#app *").evaluateAll((all, share) => {
        for (const box of all) {
          box.scrollTo((box.scrollWidth - box.clientWidth) * share, (box.scrollHeight - box.clientHeight) * share);
        }
      }, share);
      const wrong = async () => (await scrollingBoxes(page)).filter(({ more, signs }) => more.join() !== signs.join());
      await expect.poll(wrong).toEqual([]);
    }
    expect((await scrollingBoxes(page)).map(({ name }) => name)).toEqual(expect.arrayContaining(names));
  };
  const topics = Object.fromEntries(["a", "b", "c", "d"].map((name) => [longName(name), { replicas: [1, 2] }]));
  const each = (step: (topic: string) => object) => Object.keys(topics).map(step);
  const steps = [
    ...each((topic) => ({ join: { member: topic[0], topic } })),
    { isolate: 1 },
    ...each((topic) => ({ produce: { count: 1, topic } })),
    { until: { leader: 2 } },
    { wait: 3000 },
  ];
  const page = await sandbox({ topics, groupCoordinators: [3], producer: { acks: 1 }, steps });
  await expectSigns(page, ["explanations", "lines", "tiles", "groups"]);
  await button(page, "Terms").click();
  await expectSigns(page, ["glossary"]);
  await page.keyboard.press("Escape");

  await resize(page, 800);
  await button(region(page, "Messages"), /Fetch/).last().click();
  await expectSigns(page, ["message-detail"]);

  await page.getByRole("link", { name: "Loss matrix" }).click();
  await resize(page, 390);
  await page.locator(".matrix").waitFor();
  await expectSigns(page, ["card"]);
});

test("no label covers a record or another label", async () => {
  const transactional = { producer: { "transactional.id": "t" }, transactionCoordinators: [1] };
  const lagging = [{ cut: [1, 3] }, { produce: { count: 1, await: false } }, { wait: 300 }];
  const lost = [
    { join: "a" },
    { produce: 1 },
    { until: { consumed: 1 } },
    { commit: "a" },
    { isolate: 1 },
    { produce: 14 },
    { until: { leader: 2 } },
  ];
  const stories: [drill: object, step: number, shows: RegExp][] = [
    [{ ...transactional, steps: ["begin", { produce: 1 }, ...lagging] }, 5, /LSO 0.*holds back/],
    [
      { ...transactional, steps: ["begin", { produce: 1100 }, "abort", "begin", { produce: 1 }, ...lagging] },
      8,
      /LSO 1,101.*holds back/,
    ],
    [{ producer: { acks: 1 }, groupCoordinators: [3], steps: lost }, 8, /✂ truncated.*committed 1/],
  ];
  for (const [drill, step, shows] of stories) {
    const page = await report(drill, step);
    expect(await page.locator(".logs").textContent()).toMatch(shows);
    await atEveryWidth(page, async (width) => {
      expect(await overlaps(page, ".track, .bookmark, .axis .lane", ".record, .fold"), width).toEqual([]);
      expect(await overlaps(page, ".track .record", ".sign"), width).toEqual([]);
      expect(await stickingOut(page, ".record .sign", ".record"), width).toEqual([]);
      expect(await stickingOut(page, ":is(.track, .bookmark) :not(.mark)", ".logs"), width).toEqual([]);
    });
  }
});

test("a group of controls is one stop of Tab, and its arrow keys do not step the sandbox", async () => {
  const page = await sandbox({ steps: [{ produce: 1 }, { at: 500 }] });
  await resize(page, 1440);
  const expectFocusOn = (target) =>
    expect(target.evaluate((one) => one === document.activeElement)).resolves.toBe(true);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const isolate = (broker: number) => button(group(page, `Actions on broker ${broker}`), "isolate");
  const time = await page.getByRole("timer").getAttribute("data-ms");

  await button(group(page, "Actions on broker 1"), "pause").focus();
  await press("ArrowRight", "ArrowDown");
  await expectFocusOn(isolate(2));
  let presses = 0;
  for (; (await page.locator(":focus").textContent()) !== "Produce P" && presses < 60; presses++)
    await press("Shift+Tab");
  expect(presses).toBeLessThanOrEqual(9);
  await press(...Array(presses).fill("Tab"));
  await expectFocusOn(isolate(2));

  const handle = button(page, "Cut the link between broker 1 and the clients");
  await button(page, "Cut the link between broker 1 and the controller").press("ArrowRight");
  await expectFocusOn(handle);
  const acks = button(group(page, "acks"), "1");
  await button(group(page, "acks"), "all").press("ArrowLeft");
  await expectFocusOn(acks);
  expect(await acks.getAttribute("aria-pressed")).toBe("false");

  await page.evaluate(() => scrollTo(0, 0));
  // The page scrolls smoothly, and a key that came before it had stopped would go only part of the way.
  const scrollBy = async (key: string) => {
    const scroll = await page.evaluateHandle(() => {
      const seen = { from: scrollY, to: undefined };
      addEventListener("scrollend", () => scrollY !== seen.from && (seen.to ??= scrollY));
      return seen;
    });
    await press(key);
    await page.waitForFunction((seen) => seen.to !== undefined, scroll, { timeout: 10_000 });
    return scroll.evaluate(({ from, to }) => to - from);
  };
  for (const control of [acks, handle, isolate(2)]) {
    await control.evaluate((one) => one.focus({ preventScroll: true }));
    expect(await scrollBy("PageDown")).toBeGreaterThan(0);
    expect(await scrollBy("PageUp")).toBeLessThan(0);
  }
  // The worker takes commands in turn, so a step that an arrow had asked for would come before this cut.
  await handle.press("Enter");
  await button(page, "the link between broker 1 and the clients is cut").waitFor();
  expect(await page.getByRole("timer").getAttribute("data-ms")).toBe(time);
});
