// Kafka Connect with Debezium's JDBC sink, both as released: a service that was not written for `grade`.
// Needs Java 17 and Maven.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { run } from "../support/grade.ts";

const FOLDER = "test/programs/grades/connect";
const JAVA_FLAGS = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-Xmx128m",
  // A JVM that is killed would leave its file of counters in the temporary folder.
  "-XX:-UsePerfData",
  "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
  "-Dorg.jboss.logging.provider=slf4j",
];

export interface ConnectSink {
  /** Runs from the root of the repository. It reads `orders`, and takes a JDBC address from `$DATABASE_URL`. */
  command: string;
  /** The `--value` template. */
  value: string;
  /** The SQL that creates the table. */
  table: string;
  /** The SQL that prints one line for each row, with its token. */
  query: string;
}

let installing: Promise<string> | undefined;

export async function connectSink(mode: "upsert" | "insert"): Promise<ConnectSink> {
  const jars = await (installing ??= install());
  const main = `org.apache.kafka.connect.cli.ConnectStandalone ${FOLDER}/worker.properties ${FOLDER}/sink.properties`;
  return {
    command: `INSERT_MODE=${mode} exec java ${JAVA_FLAGS.join(" ")} -cp '${jars}/*' ${main}`,
    value: '{"order":"{id}"}',
    // With a key, a repeated insert would fail the task, where it should show as a second row.
    table: `create table invoices (order_id text ${mode === "upsert" ? "primary key" : "not null"})`,
    query: "select order_id from invoices",
  };
}

/** Resolves with the folder of the jars. It is named after the pom, so that other versions get another folder. */
async function install(): Promise<string> {
  const pom = `${FOLDER}/pom.xml`;
  const hash = createHash("sha256").update(await readFile(pom));
  const jars = `.cache/connect/${hash.digest("hex").slice(0, 12)}`;
  if (existsSync(jars)) return jars;
  await mkdir(dirname(jars), { recursive: true });
  // The folder gets its name only at the end, so that an interrupted download is not taken for a whole one.
  const staging = await mkdtemp(`${jars}-`);
  try {
    const copy = ["dependency:copy-dependencies", `-DoutputDirectory=${resolve(staging)}`];
    await run("mvn", ["--batch-mode", "--quiet", "-f", pom, ...copy]).catch((error) => {
      throw new Error(`Maven could not fetch Kafka Connect and its sink: ${error.stdout || error.message}`);
    });
    await rename(staging, jars).catch((error) => {
      if (!existsSync(jars)) throw error;
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
  return jars;
}
