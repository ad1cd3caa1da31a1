import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../../test/support/command.ts";
import { nodeDisk } from "../node/disk.ts";
import { loseUnflushed, notingFlushes } from "./power-cut.ts";

function scene() {
  const folder = scratchFolder();
  const [notes, replica] = [join(folder, "flushed"), join(folder, "t-0")];
  const bare = nodeDisk();
  let gate = Promise.resolve();
  const held = (file) => ({ ...file, flush: () => Promise.all([gate, file.flush()]) });
  const disk = notingFlushes({ ...bare, open: (path) => held(bare.open(path)) }, notes);
  disk.makeFolder(replica);
  const path = (name) => join(replica, name);
  return {
    disk,
    replica,
    path,
    notes: () => bare.list(notes),
    async write(name, flushed, unflushed = "") {
      const file = disk.open(path(name));
      file.append([Buffer.from(flushed)]);
      await file.flush();
      file.append([Buffer.from(unflushed)]);
      file.close();
    },
    /** The next flush ends only after the function that this returns is called. */
    holdFlush() {
      let release;
      gate = new Promise((resolve) => (release = resolve));
      queueMicrotask(() => (gate = Promise.resolve()));
      return release;
    },
    afterPowerCut(name) {
      loseUnflushed(bare, notes, [path(name)]);
      return String(bare.readFile(path(name)));
    },
  };
}

test("a note goes with its segment, or with its replica's folder", async () => {
  const s = scene();
  for (const name of ["0.log", "5.log"]) await s.write(name, "abc");
  s.disk.remove(s.path("0.log"));
  expect(s.notes()).toEqual(["t-0~5.log"]);
  s.disk.remove(s.replica);
  expect(s.notes()).toEqual([]);
});

test("a flush that ends after its segment was deleted leaves no note", async () => {
  const s = scene();
  const release = s.holdFlush();
  const file = s.disk.open(s.path("0.log"));
  file.append([Buffer.from("abc")]);
  const flushing = file.flush();
  s.disk.remove(s.path("0.log"));
  release();
  await flushing;
  file.close();
  expect(s.notes()).toEqual([]);
});

test.for(["a", "abcdefgh"])("a segment that replaces %j keeps just what was flushed of it", async (old) => {
  const s = scene();
  await s.write("draft", "new", "er");
  const release = s.holdFlush();
  const late = s.write("0.log", old);
  s.disk.rename(s.path("draft"), s.path("0.log"));
  release();
  await late;
  expect([s.afterPowerCut("0.log"), s.notes()]).toEqual(["new", ["t-0~0.log"]]);
});
