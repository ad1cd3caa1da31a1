import { expect, test } from "vitest";
import * as z from "zod";
import { Commands } from "../apps/commands.ts";
import { appHost } from "../node/app-host.ts";
import { CommandRecords } from "./command-records.ts";
import { templateFormat } from "./record-format.ts";
import { Tokens } from "./tokens.ts";

const clock = { now: () => 86_400_000, setTimer: () => ({ cancel() {} }) };
const tokens = new Tokens({ random: () => 0.4 });
const OPTIONS = { index: 2, partitions: 3, repeatsKeys: false, tokens, clock };
const format = (spec, options = {}) => templateFormat(spec, { ...OPTIONS, ...options });

test("a token is recognised as {id}, as a UUID, without dashes and in capitals", () => {
  const [token, uuid] = [tokens.of(2, 300), tokens.uuidOf(2, 300)];
  expect(z.uuidv4().safeParse(uuid).success).toBe(true);
  for (const spelt of [token, uuid, uuid.replaceAll("-", "")]) {
    expect(tokens.in(`H${spelt.toUpperCase()}0`)).toEqual([token]);
  }
  expect(new Tokens({ random: () => 0.5 }).in(`${token} ${uuid}`)).toEqual([]);
});

test("a line counts once for each token that it holds", () => {
  const [a, b] = [tokens.of(0, 1), tokens.of(0, 11)];
  expect(tokens.byLine(`${a}|${tokens.uuidOf(0, 1)}\r\nother\n${a} ${b}`)).toEqual([[a], [a, b]]);
});

test("templates give JSON with the record's number and the time", () => {
  const value = '{"o":"{uuid}","n":{n},"at":"{now}","ms": {now},"x":"{other}"}';
  const template = format({ value, headers: "trace = a={id}" });
  expect(JSON.parse(template.value(7))).toEqual({
    o: tokens.uuidOf(2, 7),
    n: 7,
    at: "1970-01-02T00:00:00.000Z",
    ms: 86_400_000,
    x: "{other}",
  });
  expect(template.headers(7)).toEqual([{ key: "trace", value: `a=${tokens.of(2, 7)}` }]);
});

test.for([2, 3, 6])("each of %i kinds of input reaches every partition, and every key that repeats", (length) => {
  for (const [round, repeatsKeys] of [
    [3, false],
    [6, true],
  ]) {
    const template = format({ value: Array.from({ length }, () => "{id}") }, { repeatsKeys });
    const pairs = Array.from({ length: round * length }, (_, id) => `${(id + 5) % round} ${template.kindOf(id + 5)}`);
    expect(new Set(pairs).size).toBe(pairs.length);
  }
});

async function made(run, options = {}) {
  const commands = new Commands(appHost(), clock, ["hunter22"]);
  const records = new CommandRecords(format({ headers: ["a=1", "b=2"] }, options), run, commands, {
    ...OPTIONS,
    ...options,
  });
  await records.reserve(600);
  return records;
}

const printing = (json) => `sed 's/.*/${json}/'`;

test("an inputs command makes records page after page, whatever ends its lines", async () => {
  const records = await made(printing('{"value":"o-&","key":"&","headers":{"b":3}}\r\\\n'));
  const token = tokens.of(2, 599);
  expect(records.problem).toBeUndefined();
  expect(records.key(599)).toBe(token);
  expect(records.value(599)).toBe(`o-${token}`);
  expect(records.headers(599)).toEqual([{ key: "a", value: "1" }, { key: "b", value: "3" }]); // prettier-ignore
});

test("a record whose id cannot be read in its bytes is still known by a header", async () => {
  const records = await made(`awk '{ print "{\\"valueBase64\\":\\"" 1000 + NR "\\"}" }'`);
  expect(records.value(0)).toEqual(Buffer.from("1001", "base64"));
  expect(records.headers(3)).toContainEqual({ key: "tidemark-number", value: tokens.of(2, 3) });
});

test.for([
  ["echo no hunter22 >&2; exit 3", 'exited with status 3. Its last output: "no ***".'],
  ["true", "got 500 lines, and printed 0"],
  [`head -n 9 | ${printing('{"value":"&"}')}`, "got 500 lines, and printed 9"],
  [`${printing('{"value":"&"}')}; echo done`, "and printed more"],
  ["cat", 'printed a line that is not JSON: "tm'],
  [printing('{"val":"&"}'), 'Did you mean "value"?'],
  [printing('{"value":{"id":"&"}}'), "has a wrong value"],
  [printing('{"key":"&"}'), "must have either value or valueBase64"],
  [printing('{"valueBase64":"{&}"}'), "it is not Base64"],
  [printing('{"value":"same"}'), "printed the same record for different lines"],
  [`sort -r | ${printing('{"value":"&"}')}`, "holds the id of another line"],
  [printing('{"value":"&","key":"k"}'), "reach only 1 partition of 3"],
  ["yes", "printed more than 64 MiB"],
  ["cat /dev/zero", "printed a line of more than 16 MiB"],
])("the inputs command %s is refused", async ([run, message]) => {
  expect((await made(run)).problem).toContain(message);
});

test("order is not judged on keys that never come again", async () => {
  const { problem } = await made(printing('{"value":"&","key":"&"}'), { repeatsKeys: true });
  expect(problem).toContain("too many keys for their order to be judged");
});
