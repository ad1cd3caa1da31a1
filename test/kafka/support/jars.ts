// Fetches Apache Kafka from Maven Central. Needs Java 17 and Maven.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { pom } from "../../programs/support/builds.ts";

export const KAFKA_VERSION = "4.4.0";

/** This path assumes that commands run from the root of the repository. */
export const KAFKA_CACHE = resolve(".cache", "kafka");

/**
 * The class path of the broker, the Java client and the command-line tools. They log through slf4j-simple, to
 * standard error; `-Dorg.slf4j.simpleLogger.defaultLogLevel=warn` quietens them.
 */
export function kafkaClasspath(version = KAFKA_VERSION): Promise<string> {
  return classpath(join(KAFKA_CACHE, version), version, ["kafka_2.13", "kafka-tools"]);
}

/** Kafka Streams is fetched separately, since its RocksDB is large and only the Streams tests need it. */
export function streamsClasspath(): Promise<string> {
  return classpath(join(KAFKA_CACHE, `streams-${KAFKA_VERSION}`), KAFKA_VERSION, ["kafka-streams"]);
}

/**
 * Makes a file or a folder, unless it exists. `build` works in a staging folder, and resolves with the path of what it
 * has made. That is renamed into place at the end, so that an interrupted build is not taken for a whole one.
 */
export async function buildOnce(path: string, build: (staging: string) => Promise<string>): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const staging = await mkdtemp(`${path}-`);
  try {
    await rename(await build(staging), path).catch((error) => {
      // Another process may have built the same thing meanwhile.
      if (!existsSync(path)) throw error;
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function classpath(dir: string, version: string, artifacts: string[]): Promise<string> {
  await buildOnce(dir, async (staging) => {
    const ofKafka = artifacts.map((artifact) => `org.apache.kafka:${artifact}:${version}`);
    await writeFile(join(staging, "pom.xml"), pom(["org.slf4j:slf4j-simple:1.7.36", ...ofKafka]));
    const otherLoggers = "log4j-slf4j-impl,slf4j-reload4j,slf4j-log4j12,logback-classic";
    const copy = ["dependency:copy-dependencies", "-DoutputDirectory=.", `-DexcludeArtifactIds=${otherLoggers}`];
    await promisify(execFile)("mvn", ["--batch-mode", "--quiet", ...copy], { cwd: staging }).catch((error) => {
      throw new Error(`Maven could not fetch Apache Kafka ${version}: ${error.stdout || error.message}`);
    });
    return staging;
  });
  const jars = (await readdir(dir)).filter((name) => name.endsWith(".jar")).sort();
  return jars.map((name) => join(dir, name)).join(delimiter);
}
