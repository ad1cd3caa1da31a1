import type { AppHost } from "../apps/app-host.ts";
import { httpApi } from "./http-api.ts";
import { launchInShell } from "./shell-process.ts";
import { tcpProxy } from "./tcp-proxy.ts";

/** The `AppHost` for this machine. It runs commands in `folder`. */
export const appHost = (folder = "."): AppHost => ({
  variables: process.env,
  launch: (command) => launchInShell(command, folder),
  proxy: tcpProxy,
  api: httpApi,
});
