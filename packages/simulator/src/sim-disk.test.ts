import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { SimDisk } from "./sim-disk.ts";
import { SimProcess } from "./sim-process.ts";
import { World } from "./world.ts";

const DISKS = {
  simulated: () => ({ disk: new World(1, expect.unreachable).env.disk, dir: "/data" }),
  real() {
    const dir = mkdtempSync(join(tmpdir(), "tidemark-disk-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    return { disk: nodeEnvironment(expect.unreachable).disk, dir };
  },
};

describe.each(Object.keys(DISKS))("a %s disk", (kind) => {
  test("a link sees later appends, and outlives the first name", () => {
    const { disk, dir } = DISKS[kind]();
    disk.makeFolder(`${dir}/kept`);
    const file = disk.open(`${dir}/a`);
    file.append([Buffer.from("one")]);
    disk.link(`${dir}/a`, `${dir}/kept/a`);
    file.append([Buffer.from(" two")]);
    file.close();
    disk.remove(`${dir}/a`);
    expect(disk.list(dir)).toEqual(["kept"]);
    expect(String(disk.readFile(`${dir}/kept/a`))).toBe("one two");
  });

  test("a link needs a file, a folder and a free name", () => {
    const { disk, dir } = DISKS[kind]();
    disk.makeFolder(dir);
    disk.writeFile(`${dir}/a`, Buffer.from("a"));
    expect(() => disk.link(`${dir}/missing`, `${dir}/b`)).toThrow("ENOENT");
    expect(() => disk.link(`${dir}/a`, `${dir}/missing/b`)).toThrow("ENOENT");
    expect(() => disk.link(`${dir}/a`, `${dir}/a`)).toThrow("EEXIST");
  });
});

test("a crash that waits for a broker's next write spares whoever wipes its disk", () => {
  const world = new World(1, expect.unreachable);
  const machine = new SimDisk(world.dice);
  const broker = new SimProcess(world.scheduler, expect.unreachable);
  machine.writesUntilCrash = 1;
  machine.of(world.process).remove("/data");
  expect(() => machine.of(broker).makeFolder("/data")).toThrow("EIO");
  expect([world.process.alive, broker.alive]).toEqual([true, false]);
});
