import { expect, test } from "vitest";
import yargs from "yargs";
import released from "../../../../test/fixtures/release-0.1/surface.json" with { type: "json" };
import { flagsIn, gone } from "../../../../test/support/surface.ts";
import { commands } from "./index.ts";

test("every command keeps the flags of release 0.1", async () => {
  const now = {};
  for (const name of Object.keys(released.flags)) {
    now[name] = flagsIn(await yargs([name]).command(commands).locale("en").wrap(null).getHelp());
  }
  expect(gone(released.flags, now)).toEqual([]);
});
