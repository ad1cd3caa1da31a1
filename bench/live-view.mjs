// What the live view costs with 100 partitions, first nearly empty and then holding five million records.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Admin, Producer } from "../dist/library.js";
import { launchChromium } from "../test/programs/browser/support/launch.mjs";

const [PARTITIONS, RECORDS, UPDATES] = [100, 5_000_000, 40];

const dir = mkdtempSync(join(tmpdir(), "tidemark-bench-"));
const cli = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const up = spawn(process.execPath, [cli, "up", "--json", "--port", "0", "--dir", dir], {
  stdio: ["ignore", "pipe", "ignore"],
});
const { bootstrapServers, dashboard } = JSON.parse((await once(up.stdout, "data"))[0]);
const browser = await launchChromium();
const admin = new Admin({ bootstrapServers });
const producer = new Producer({ bootstrapServers, "batch.size": 256 << 10 });

let sent = 0;
const send = (partition) => producer.send({ topic: "orders", partition, value: `order-${sent++}` });

/** Every partition takes a record for each update, so that each update has the most to say. */
async function measure(page, devtools) {
  const taskMs = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value * 1000;
  const sizes = [];
  const count = ({ data }) => sizes.push(data.length);
  const before = await taskMs();
  devtools.on("Network.eventSourceMessageReceived", count);
  while (sizes.length < UPDATES) {
    await Promise.all([sleep(100), ...Array.from({ length: PARTITIONS }, (_, partition) => send(partition))]);
  }
  devtools.off("Network.eventSourceMessageReceived", count);
  const pageMs = ((await taskMs()) - before) / sizes.length;

  const times = [];
  for (let turn = 0; turn < 21; turn++) {
    const began = performance.now();
    await (await fetch(`${dashboard}/api/live/past?partition=orders-0&time=${Date.now()}`)).json();
    times.push(performance.now() - began);
  }
  const began = performance.now();
  await page.getByRole("button", { name: "Kill broker 3" }).click();
  await page.getByRole("button", { name: "Start broker 3" }).waitFor();
  const killMs = performance.now() - began;
  await page.getByText(`${PARTITIONS} of ${PARTITIONS} in trouble`).waitFor();
  await page.getByRole("button", { name: "Start broker 3" }).click();
  await page.getByText(`${PARTITIONS} in sync`).waitFor();
  return {
    "largest update, bytes": Math.max(...sizes),
    "page CPU for an update, ms": pageMs,
    "elements in the page": await page.locator("*").count(),
    "a past moment, median ms": times.sort((a, b) => a - b)[10],
    "from a click on Kill to the picture, ms": killMs,
  };
}

try {
  await admin.createTopic("orders", { partitions: PARTITIONS, replicationFactor: 3 });
  const page = await browser.newPage({ viewport: { width: 1440, height: 810 } });
  page.setDefaultTimeout(120_000);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await devtools.send("Network.enable");
  await page.goto(dashboard);
  await page.getByText(`${PARTITIONS} in sync`).waitFor();

  const small = await measure(page, devtools);
  // Half go to the partition on show.
  for (let round = 0; sent < RECORDS; round++) {
    await Promise.all(Array.from({ length: 25_000 }, () => send(round % 2 === 0 ? 0 : (round >> 1) % PARTITIONS)));
  }
  const large = await measure(page, devtools);
  const round = (value) => Number(value.toFixed(1));
  const row = (name) => [
    name,
    {
      "nearly empty": round(small[name]),
      "5,000,000 records": round(large[name]),
      ratio: round(large[name] / small[name]),
    },
  ];
  console.table(Object.fromEntries(Object.keys(small).map(row)));
  if (process.argv[2]) await page.screenshot({ path: process.argv[2] });
} finally {
  await Promise.all([browser.close(), admin.close(), producer.close({ force: true })]);
  up.kill();
  await once(up, "exit");
  rmSync(dir, { recursive: true });
}
