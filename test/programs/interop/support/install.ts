// Installs the clients from their registries into .cache/. Needs kcat, Python 3, Go, Java 17 and Maven.
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { kafkaClasspath } from "../../../kafka/support/jars.ts";
import { GO_BUILD } from "../../support/builds.ts";
import { run } from "../../support/programs.ts";

export const SOURCES = resolve("test", "programs", "interop", "clients");
export const INSTALLED = resolve(".cache", "interop");
export const PYTHON = join(INSTALLED, "python", "bin", "python");
export const NODE_22 = join(INSTALLED, "node22");

async function installNode(): Promise<void> {
  cpSync(join(SOURCES, "node22"), NODE_22, { recursive: true });
  await run(["npm", "install", "--prefix", NODE_22, "--no-audit", "--no-fund"], { cwd: NODE_22 });
}

async function installPython(): Promise<void> {
  if (!existsSync(PYTHON)) await run(["python3", "-m", "venv", join(INSTALLED, "python")]);
  await run([PYTHON, "-m", "pip", "install", "-r", join(SOURCES, "python", "requirements.txt")]);
}

async function installGo(): Promise<void> {
  await run([...GO_BUILD, "-o", join(INSTALLED, "go/"), "./..."], {
    cwd: join(SOURCES, "go"),
  });
}

async function installJava(): Promise<void> {
  const sources = readdirSync(join(SOURCES, "java")).map((name) => join(SOURCES, "java", name));
  await run(["javac", "-proc:none", "-cp", await kafkaClasspath(), "-d", join(INSTALLED, "java"), ...sources]);
}

export async function setup(): Promise<void> {
  await Promise.all([run(["kcat", "-V"]), installNode(), installPython(), installGo(), installJava()]);
}
