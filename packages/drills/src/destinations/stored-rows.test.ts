import { expect, test } from "vitest";
import { Tokens } from "../load/tokens.ts";
import { StoredRows } from "./stored-rows.ts";

const tokens = new Tokens({ random: () => 0.2 });
const [A, B] = [tokens.of(0, 1), tokens.of(0, 2)];

/** Follows a command that prints each of `readings` in turn, a second apart. Resolves when they are used up. */
async function follow(...readings) {
  let [time, problem] = [0, undefined];
  const clock = { now: () => time, setTimer: (_, wake) => (setImmediate(() => wake()), { cancel() {} }) };
  const run = async ({ onStdout }) => {
    const { pieces = [], ...result } = readings.shift();
    time += 1000;
    for (const piece of pieces) onStdout(piece);
    if (readings.length === 0) store.close();
    return { lastOutput: "", lastStderr: "", ...result };
  };
  const giveUp = (why) => (problem = why);
  const store = new StoredRows({ clock, tokens, commands: { run }, isExcused: () => false, giveUp });
  await store.follow();
  return { store, problem, found: store.outputs.map(({ token }) => token) };
}

const LOCKED = { pieces: [`${B}\n`], failure: "exited with status 5", lastOutput: '"locked"' };

test("a row counts wherever the pieces of the output end, and is seen between two readings", async () => {
  const { store, found } = await follow(
    { pieces: [A] },
    { pieces: [`${A}\r\n${B.slice(0, 5)}`, `${B.slice(5)}\n${A}`] },
  );
  expect(found).toEqual([A, A, B]);
  expect(store.outputs[2]).toMatchObject({ notBefore: 0, seenAt: 2000 });
});

test("a reading that fails counts for nothing, and ends the drill only if that lasts", async () => {
  expect(await follow({ pieces: [A] }, LOCKED, LOCKED)).toMatchObject({
    found: [A],
    problem: undefined,
    store: { readAt: 0 },
  });
  const { problem } = await follow(...Array.from({ length: 20 }, () => LOCKED));
  expect(problem).toBe(
    'The outputs command has failed for 15.0 s: it exited with status 5. Its last output: "locked".',
  );
});

test("rows that vanish make the count doubtful, but with an error message they mean that the reading failed", async () => {
  expect((await follow({ pieces: [A] }, { pieces: [B] })).store.doubt).toMatch(/no longer prints the rows of 1 record/);
  expect(await follow({ pieces: [A] }, { lastStderr: '"locked"' })).toMatchObject({
    found: [A],
    store: { doubt: undefined },
  });
});
