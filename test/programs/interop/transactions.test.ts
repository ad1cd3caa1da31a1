import { TRANSACTION_TOPIC } from "@tidemark/protocol";
import { test } from "vitest";
import { CLIENTS, type ClientName } from "./support/clients.ts";
import { InteropCluster } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";

const [LEADER, COORDINATOR] = [1, 3];

/** Gives a function that sends the client one command, and resolves with its answer. */
function start(cluster: InteropCluster, name: ClientName) {
  let answer: (line: string) => void;
  const onLine = (line: string) => /^(done|error)/.test(line) && answer(line);
  const program = new Program([...CLIENTS[name], "transact", cluster.servers, name], { onLine });
  return (command: string) => {
    program.write(`${command}\n`);
    const ended = program.exited.then(() => `ended: ${program.stderr}`);
    return Promise.race([new Promise<string>((resolve) => (answer = resolve)), ended]);
  };
}

// Only Java and franz-go know version 2. The others speak version 1 whatever the brokers offer.
test.for([
  { version: "2", names: ["java", "franz-go", "confluent-kafka", "kafkajs", "sarama"] },
  { version: "1", names: ["java", "franz-go"] },
] as const)(
  "at transaction.version=$version, $names commit, abort and are fenced through a killed leader and coordinator",
  async ({ version, names }, { expect, onTestFinished }) => {
    const cluster = await InteropCluster.start(3, {
      "transaction.version": version,
      "auto.leader.rebalance.enable": "false",
    });
    onTestFinished(() => cluster.close());
    await cluster.createTopic(TRANSACTION_TOPIC, [[COORDINATOR, 2, LEADER]]);
    for (const name of names)
      await cluster.createTopic(name, [[LEADER, 2, COORDINATOR]], { "min.insync.replicas": "2" });
    const byName = async (each) =>
      Object.fromEntries(await Promise.all(names.map(async (name, index) => [name, await each(name, index)])));
    const tell = async (clients, ...commands: string[]) => {
      const answers = await byName(async (_, index) => {
        const own = [];
        for (const command of commands) own.push(await clients[index](command));
        return own;
      });
      const timedOut = cluster.events.filter(({ kind }) => kind === "transaction-timed-out");
      expect({ answers, timedOut }).toEqual({ answers: await byName(() => commands.map(() => "done")), timedOut: [] });
    };

    const first = names.map((name) => start(cluster, name));
    // No transaction stays open while another client is still starting.
    await tell(first, "send a", "commit");
    await tell(first, "send b");
    await cluster.nodes.kill(LEADER);
    await tell(first, "send c", "commit", "send aborted", "abort", "send d");
    await cluster.nodes.start(LEADER);
    await cluster.untilFullyReplicated();
    await cluster.nodes.kill(COORDINATOR);
    await tell(first, "commit", "send fenced");

    await tell(
      names.map((name) => start(cluster, name)),
      "send e",
      "commit",
    );
    const fenced = expect.stringMatching(/^error.*(fence|epoch)/i);
    expect(await byName((_, index) => first[index]("commit"))).toEqual(await byName(() => fenced));
    // kcat reads what is committed.
    const read = (name) => run(["kcat", "-C", "-e", "-q", "-b", cluster.servers, "-t", name]);
    await expect.poll(() => byName(read)).toEqual(await byName(() => "a\nb\nc\nd\ne"));
    const epochOfFirstMarker = (name) =>
      cluster.events.find((event) => event.kind === "marker-written" && event.topic === name).producerEpoch;
    const takesNewEpochs = (name) => version === "2" && ["java", "franz-go"].includes(name);
    expect(await byName(epochOfFirstMarker)).toEqual(await byName((name) => (takesNewEpochs(name) ? 1 : 0)));
  },
);
