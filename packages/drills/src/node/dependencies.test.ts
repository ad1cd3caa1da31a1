// The proxy and the API on real sockets, each behind a gate that does what the test says.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { ApiCalls, parseApiResponse } from "../destinations/api-calls.ts";
import { Tokens } from "../load/tokens.ts";
import { httpApi } from "./http-api.ts";
import { tcpProxy } from "./tcp-proxy.ts";

const gateOf = (treatmentOf, outage?) => ({
  treatmentOf: async (text) => treatmentOf(text),
  outage: () => outage,
});

/** Connects a client through a proxy to a server that echoes. `got` is what has reached that server. */
async function proxied(gate) {
  const got = [];
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .on("data", (piece) => got.push(piece))
      .pipe(socket),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = await tcpProxy({ host: "127.0.0.1", port: server.address().port }, gate, expect.unreachable);
  onTestFinished(async () => void (await proxy.close(), server.close()));
  return { client: connect(proxy.address), address: proxy.address, got: () => String(Buffer.concat(got)) };
}

test("a proxy passes every byte both ways, also after the client has closed its half", async () => {
  const { client } = await proxied(gateOf(() => "passes"));
  const bytes = Buffer.from(Array.from({ length: 3 << 20 }, (_, at) => at % 251));
  expect((await buffer(client.end(bytes))).equals(bytes)).toBe(true);
});

test.for([
  ["reset", ""],
  ["unanswered", "save"],
])("a message that is %s costs its connection, and the server gets %j", async ([treatment, arrives]) => {
  const { client, got } = await proxied(gateOf(() => treatment));
  client.write("save");
  await expect(buffer(client)).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(got()).toBe(arrives);
});

test("a held message is delivered on its release, though its client has gone", async () => {
  let release;
  const { client, got } = await proxied(gateOf(() => new Promise((resolve) => (release = resolve))));
  client.write("late");
  await vi.waitUntil(() => release);
  await once(client.resetAndDestroy(), "close");
  expect(got()).toBe("");
  release("passes");
  await expect.poll(got).toBe("late");
});

test("in an outage the first connection is reset, and then the port is closed until its end", async () => {
  let end;
  const gate = gateOf(() => "passes", new Promise((resolve) => (end = resolve)));
  const { client, address } = await proxied(gate);
  await expect(buffer(client)).rejects.toMatchObject({ code: "ECONNRESET" });
  await expect(buffer(connect(address))).rejects.toMatchObject({ code: "ECONNREFUSED" });
  gate.outage = () => undefined;
  end();
  await expect.poll(async () => String(await buffer(connect(address).end("back")))).toBe("back");
});

const tokens = new Tokens({ random: () => 0.3 });
const [A, B] = [tokens.of(0, 1), tokens.of(0, 2)];

async function api(treatment = "passes", answer = "") {
  const calls = new ApiCalls({ now: () => 0 }, tokens, "PAYMENTS");
  const served = await httpApi(
    parseApiResponse(answer),
    gateOf(() => treatment),
    (call) => calls.carryOut(call),
    expect.unreachable,
  );
  onTestFinished(() => served.close());
  const call = (method, path, more = {}) =>
    fetch(`http://127.0.0.1:${served.address.port}${path}`, { method, ...more });
  return { call, outputs: () => calls.outputs.map(({ token }) => token) };
}

const keyed = (key, body) => ({ headers: { "Idempotency-Key": key }, body });

test.for<[string, [string, string, object?][], string[]]>([
  ["in a URL, a header or a body", [["POST", `/a?o=${A}`], ["PATCH", "/", { headers: { o: A } }], ["PUT", "/", { body: A }]], [A, A, A]],
  ["in bytes of no type", [["POST", "/", { body: Buffer.from(`\xff${A}`, "latin1") }]], [A]],
  ["in broken JSON", [["POST", "/", { headers: { "content-type": "application/json" }, body: `{${A}` }]], [A]],
  ["in a packed body", [["POST", "/", { headers: { "content-encoding": "gzip" }, body: gzipSync(`${A} ${B}`) }]], [A, B]],
  ["in a GET or a DELETE", [["GET", `/${A}`], ["DELETE", `/${A}`]], []],
  ["twice under one key", [["POST", "/", keyed("k", A)], ["POST", "/", keyed("k", A)]], [A]],
  ["under two keys", [["POST", "/", keyed("k", A)], ["POST", "/", keyed("l", A)]], [A, A]],
  ["under another record's key", [["POST", "/", keyed("k", A)], ["POST", "/", keyed("k", B)]], [A]],
  ["in PUTs", [["PUT", "/x", { body: A }], ["PUT", "/x", { body: A }], ["PUT", "/y", { body: A }], ["PUT", "/x", { body: B }]], [A, A, B]],
])("an API counts tokens %s", async ([, calls, expected]) => {
  const { call, outputs } = await api();
  for (const one of calls) expect(await (await call(...one)).json()).toEqual({});
  expect(outputs()).toEqual(expected);
}); // prettier-ignore

test("an API answers as it is told", async () => {
  const response = await (await api("passes", '201 {"paid":true}')).call("POST", "/");
  expect(response.status).toBe(201);
  expect(await response.json()).toEqual({ paid: true });
});

test("a refused call is no output, and an unanswered one is", async () => {
  const [refusing, silent] = [await api(503), await api("unanswered")];
  expect((await refusing.call("POST", `/${A}`)).status).toBe(503);
  await expect(silent.call("POST", `/${A}`)).rejects.toThrow("fetch failed");
  expect(refusing.outputs()).toEqual([]);
  expect(silent.outputs()).toEqual([A]);
});
