import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pack } from "msgpackr";
import { expect, onTestFinished, test } from "vitest";
import { ControllerUnreachableError } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { HttpControllerLink } from "./http-controller-link.ts";

const FOREVER_MS = 600_000;

/** Plays a controller. `state` is its metadata version while it is active. */
async function controller(state: number | "standby" | "silent" | "wrong-token") {
  const played = { state, url: "", calls: [] as string[] };
  const server = createServer((request, response) => {
    played.calls.push(request.url!);
    if (played.state === "silent") return;
    if (played.state === "wrong-token") return void response.writeHead(401).end();
    const errorCode = played.state === "standby" ? ErrorCode.NOT_CONTROLLER : ErrorCode.NONE;
    response.end(pack({ errorCode, metadataVersion: Number(played.state) || 0 }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  played.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return played;
}

function linkTo(...controllers: { url: string }[]) {
  const link = new HttpControllerLink(controllers.map(({ url }) => url));
  onTestFinished(() => link.close());
  return (timeoutMs = FOREVER_MS) => link.call("delete-topic", { name: "t" }, timeoutMs);
}

test("a call goes only to the active controller, whatever comes before it in the list", async () => {
  const all = await Promise.all([controller("silent"), controller("standby"), controller(5)]);
  expect(await linkTo(...all)()).toMatchObject({ metadataVersion: 5 });
  expect(all.map(({ calls }) => calls.includes("/v1/delete-topic"))).toEqual([false, false, true]);
});

test("a call to a controller that falls silent ends once another takes over, and is not sent twice", async () => {
  const [first, second] = await Promise.all([controller(5), controller("standby")]);
  const call = linkTo(first, second);
  await call();
  [first.state, second.state] = ["silent", 6];
  await expect(call()).rejects.toThrow(/has taken over/);
  expect(second.calls).not.toContain("/v1/delete-topic");
  expect(await call()).toMatchObject({ metadataVersion: 6 });
});

test("a former controller that still believes it is active is passed over", async () => {
  const [current, former] = await Promise.all([controller(6), controller("standby")]);
  const call = linkTo(current, former);
  await call();
  [current.state, former.state] = ["standby", 5];
  await expect(call()).rejects.toThrow(ControllerUnreachableError);
  await expect(call(500)).rejects.toThrow(/none of/);
  expect(former.calls).not.toContain("/v1/delete-topic");
});

test("a refused token is reported as that", async () => {
  const call = linkTo(await controller("wrong-token"), await controller("standby"));
  await expect(call()).rejects.toThrow(/refuses this broker's token/);
});
