// The sandbox without its page. test/browser has the page itself.
import { parseDrill } from "@tidemark/drills";
import { replayDrill } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { Sandbox } from "./sandbox.ts";
import { playAtRandom } from "../../test/random-session.ts";

const SESSIONS = Number(process.env.SESSIONS ?? 12);
const FIRST = Number(process.env.FIRST ?? 0);

async function asLab(source) {
  const sandbox = await Sandbox.open(source);
  return Object.assign(sandbox, { do: (command, ...args) => sandbox[command](...args) });
}

test.each(Array.from({ length: SESSIONS }, (_, seed) => FIRST + seed))(
  "random session %i, saved and run as a drill, gives the same report",
  async (seed) => {
    const sandbox = await playAtRandom(seed, asLab);
    const file = sandbox.file();
    expect(await sandbox.count()).toEqual(await replayDrill(parseDrill(file, "start.yaml"), 1));
  },
);
