import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

function find(names, variable) {
  const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const path = process.env[variable] ?? onPath.find((one) => existsSync(one));
  if (!path) throw new Error(`${names[0]} is not on PATH. Install it, or name its program in ${variable}.`);
  return path;
}

export function launchChromium() {
  const executablePath = find(["chromium", "chromium-browser", "google-chrome"], "CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Chromium, or with TEST_BROWSER=firefox a stock Firefox. package.json holds playwright-core at 1.64, since later ones
 * send a command that Firefox 153 lacks.
 */
export function launchBrowser() {
  if (process.env.TEST_BROWSER !== "firefox") return launchChromium();
  return firefox.launch({ channel: "moz-firefox", executablePath: find(["firefox-esr", "firefox"], "FIREFOX") });
}
