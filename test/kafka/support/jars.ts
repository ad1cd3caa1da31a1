// Fetches Apache Kafka from Maven Central. Needs Java 17 and Maven.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";

export const KAFKA_VERSION = "4.4.0";

/** Commands run from the root of the repository. */
export const KAFKA_CACHE = resolve(".cache", "kafka");

/**
 * The class path of the broker, the Java client and the command-line tools. They log through slf4j-simple, to
 * standard error; `-Dorg.slf4j.simpleLogger.defaultLogLevel=warn` quietens them.
 */
export function kafkaClasspath(version = KAFKA_VERSION): Promise<string> {
  return classpath(join(KAFKA_CACHE, version), version, ["kafka_2.13", "kafka-tools"]);
}

/** Apart from the rest, since RocksDB is large and only one test needs it. */
export function streamsClasspath(): Promise<string> {
  return classpath(join(KAFKA_CACHE, `streams-${KAFKA_VERSION}`), KAFKA_VERSION, ["kafka-streams"]);
}

async function classpath(dir: string, version: string, artifacts: string[]): Promise<string> {
  if (!existsSync(dir)) await download(version, artifacts, dir);
  const jars = (await readdir(dir)).filter((name) => name.endsWith(".jar")).sort();
  return jars.map((name) => join(dir, name)).join(delimiter);
}

async function download(version: string, artifacts: string[], dir: string): Promise<void> {
  await mkdir(KAFKA_CACHE, { recursive: true });
  // Renamed into place at the end, so that an interrupted download is not taken for a whole one.
  const staging = await mkdtemp(`${dir}-`);
  try {
    await writeFile(join(staging, "pom.xml"), pom(version, artifacts));
    const otherLoggers = "log4j-slf4j-impl,slf4j-reload4j,slf4j-log4j12,logback-classic";
    const copy = ["dependency:copy-dependencies", "-DoutputDirectory=.", `-DexcludeArtifactIds=${otherLoggers}`];
    await promisify(execFile)("mvn", ["--batch-mode", "--quiet", ...copy], { cwd: staging }).catch((error) => {
      throw new Error(`Maven could not fetch Apache Kafka ${version}: ${error.stdout || error.message}`);
    });
    await rename(staging, dir).catch((error) => {
      if (!existsSync(dir)) throw error;
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

function pom(version: string, artifacts: string[]): string {
  const dependencies = [
    ["org.slf4j", "slf4j-simple", "1.7.36"],
    ...artifacts.map((artifact) => ["org.apache.kafka", artifact, version]),
  ].map(
    ([group, artifact, release]) =>
      `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${release}</version></dependency>`,
  );
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tidemark</groupId><artifactId>kafka</artifactId><version>0</version>
  <dependencies>${dependencies.join("")}</dependencies>
</project>`;
}
