import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import type { PageData } from "../page-data.ts";

// The page is always read from dist/, also when a test runs this file from source.
const BUNDLES = new URL(import.meta.url.endsWith(".ts") ? "../../../../dist/" : "./", import.meta.url);
const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#1595ad" stroke-width="3"><path d="M1 5h22M1 12c4-4 7 4 11 0s7 4 11 0M1 19c4-4 7 4 11 0s7 4 11 0"/></svg>`;

let worker: string | undefined;
/** The worker's script is deflated, which more than halves its size in the page. */
const packedWorker = (): string =>
  (worker ??= deflateSync(readFileSync(new URL("page-worker.js", BUNDLES))).toString("base64url"));

const hashOf = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/**
 * Makes the live view, a report or the course into one HTML file. The file's content security policy lets it run its
 * own scripts, and load nothing.
 */
export function renderPage(data: PageData): string {
  const script = readFileSync(new URL("page.js", BUNDLES), "utf8");
  const style = readFileSync(new URL("page.css", BUNDLES), "utf8");
  const connections = data.kind === "live" ? "'self'" : "'none'";
  const simulates = "catalogue" in data;
  const policy = `default-src 'none'; script-src ${hashOf(script)}; worker-src ${simulates ? "blob:" : "'none'"}; style-src ${hashOf(style)}; img-src data:; connect-src ${connections}`;
  // Every "<" is escaped, so that no value can end the <script> element that holds the data.
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>tidemark</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">${json}</script>
<script id="worker" type="text/plain">${simulates ? packedWorker() : ""}</script>
<script>${script}</script>
</html>
`;
}
