// Each client is wrapped in a small program, in clients/, that sets nothing but the servers and the group:
//   produce SERVERS TOPIC [CODEC]   sends the words of each line of input, and prints "acked WORD" or "failed WORD"
//   consume SERVERS TOPIC GROUP     reads from the beginning, and prints "read WORD". Java, confluent-kafka and
// franz-go
//                                   take a group.protocol after GROUP.
//   pinned SERVERS TOPIC RELEASE    is for kafka-python and sarama. See pinned.test.ts.
//   transact SERVERS TOPIC          takes the lines "send WORD", "commit" and "abort", and prints "done" or "error WHY"
//                                   for each. TOPIC is its transactional id too. Only five of the clients have this.
import { delimiter, join } from "node:path";
import { kafkaClasspath } from "../../../kafka/support/jars.ts";
import { INSTALLED, NODE_22, PYTHON, SOURCES } from "./install.ts";
import type { Command } from "../../support/programs.ts";

const classpath = [await kafkaClasspath(), join(INSTALLED, "java")].join(delimiter);
const STARTS_QUICKLY = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
export const JVM_FLAGS = [...STARTS_QUICKLY, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];

export function java(main: string, ...args: string[]): Command {
  return ["java", ...JVM_FLAGS, "-cp", classpath, main, ...args];
}

export const ALL_CODECS = ["gzip", "snappy", "lz4", "zstd"];

export const CLIENTS = {
  kcat: ["sh", join(SOURCES, "with-kcat.sh")],
  "confluent-kafka": [PYTHON, join(SOURCES, "python", "with_confluent.py")],
  "kafka-python": [PYTHON, join(SOURCES, "python", "with_kafka_python.py")],
  kafkajs: [process.execPath, join(SOURCES, "with-kafkajs.mjs")],
  platformatic: [join(NODE_22, "node_modules", ".bin", "node"), join(NODE_22, "with-platformatic.mjs")],
  "kafka-go": [join(INSTALLED, "go", "kafka-go")],
  "franz-go": [join(INSTALLED, "go", "franz")],
  sarama: [join(INSTALLED, "go", "sarama")],
  java: java("WithJava"),
} satisfies Record<string, Command>;

export type ClientName = keyof typeof CLIENTS;
export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];

/** The words that a program printed after `verb`. */
export const printed = (lines: readonly string[], verb: "acked" | "failed" | "read"): string[] =>
  lines.filter((line) => line.startsWith(`${verb} `)).map((line) => line.slice(verb.length + 1));
