import { execFile, spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { Reaper } from "@tidemark/cluster/node";
import { buildOnce, KAFKA_CACHE, kafkaClasspath } from "./jars.ts";

export const run = promisify(execFile);

/** The flags of a JVM that is small and starts quickly. */
export const SMALL_JVM = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** Compiles one Java file against Kafka, once, and resolves with the jar and a class path that includes it. */
export async function compileJava(file: string, version: string): Promise<{ jar: string; classpath: string }> {
  const source = resolve(file);
  const kafka = await kafkaClasspath(version);
  const digest = createHash("sha256")
    .update(await readFile(source))
    .update(kafka);
  const jar = join(KAFKA_CACHE, `${version}-${digest.digest("hex").slice(0, 12)}.jar`);
  await buildOnce(jar, async (staging) => {
    await run("javac", ["-proc:none", "-cp", kafka, "-d", join(staging, "classes"), source]);
    await run("jar", ["--create", "--file", "out.jar", "-C", "classes", "."], { cwd: staging });
    return join(staging, "out.jar");
  });
  return { jar, classpath: jar + delimiter + kafka };
}

/** One run of KafkaNode.java. */
export class Jvm {
  /** True once the server has started, false if the process ended first. */
  readonly started: Promise<boolean>;
  readonly exited: Promise<void>;
  state: "up" | "paused" | "down" = "up";
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: ((answer: unknown) => void)[] = [];

  constructor([program, ...args]: readonly string[], reaper: Reaper, onLogLine: (line: string) => void) {
    // Linux shares out the processor by session, so each JVM gets its own session, as each of tidemark's nodes does.
    this.child = spawn(program!, args, { detached: true });
    if (this.child.pid !== undefined) this.child.on("exit", reaper.watch(this.child.pid));
    this.child.stdin.on("error", () => {});
    this.child.on("error", (error) => onLogLine(error.message));
    createInterface(this.child.stderr).on("line", onLogLine);
    this.exited = new Promise((done) =>
      this.child.on("close", () => {
        this.state = "down";
        for (const answer of this.waiting.splice(0)) answer(undefined);
        done();
      }),
    );
    this.started = new Promise((done) => {
      void this.exited.then(() => done(false));
      createInterface(this.child.stdout).on("line", (line) => {
        if (line === "ready") done(true);
        else this.waiting.shift()?.(JSON.parse(line));
      });
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  /** Sends KafkaNode.java a question. The answer is undefined while the process is down or paused. */
  ask<T>(question: string): Promise<T | undefined> {
    if (this.state !== "up") return Promise.resolve(undefined);
    this.child.stdin.write(`${question}\n`);
    return new Promise((answer) => this.waiting.push(answer as (answer: unknown) => void));
  }

  /** Reads `columns`, each a path through Kafka's objects, from every member of the collection at `path`. */
  async table<Row>(path: string, columns: Record<keyof Row, string>): Promise<Row[] | undefined> {
    const rows = await this.ask<unknown[][]>([path, ...Object.values(columns)].join(" "));
    return rows?.map((row) => Object.fromEntries(Object.keys(columns).map((name, at) => [name, row[at]])) as Row);
  }

  pause(): void {
    this.state = "paused";
    this.child.kill("SIGSTOP");
    // An open question might be answered only after the pause, so it gets undefined now.
    for (const answer of this.waiting) answer(undefined);
  }

  resume(): void {
    this.state = "up";
    this.child.kill("SIGCONT");
  }

  end(signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    this.child.kill("SIGCONT");
    return this.exited;
  }
}
