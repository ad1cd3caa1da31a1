// One Apache Kafka node on loopback, with a listener for each way of logging in, and an authorizer.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FreePorts, Reaper } from "@tidemark/cluster/node";
import { Reader, Writer } from "@tidemark/protocol";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { CLUSTER_ID, KRAFT } from "./flavours.ts";
import { Jvm, run, SMALL_JVM } from "./jvm.ts";
import { compileNode } from "./kafka-cluster.ts";

const LISTENERS = {
  CONTROLLER: "PLAINTEXT",
  OPEN: "PLAINTEXT",
  TLS: "SSL",
  MUTUAL: "SSL",
  SASL: "SASL_PLAINTEXT",
  BOTH: "SASL_SSL",
  // A SASL session on this listener lasts three seconds.
  BRIEF: "SASL_PLAINTEXT",
};
export type ListenerName = keyof typeof LISTENERS;

/** alice may do anything, and bob only what `allow` has let him. */
export const PASSWORDS = { alice: "s3cret-of-alice", bob: 'bob\'s "pässword" \\ ;=', key: "s3cret-of-the-key" };
const OPERATIONS = { read: 3, describe: 8, "describe-configs": 10 };

async function makeCertificates(dir: string) {
  const openssl = (words: string) => run("openssl", words.split(" "), { cwd: dir });
  const issue = (name: string, more: string) =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`,
    );
  const signedBy = (name: string) => ` -CA ${name}.pem -CAkey ${name}.key -addext basicConstraints=CA:FALSE`;
  await issue("ca", "");
  await issue("stranger", "");
  await issue("issuer", " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:TRUE");
  await issue("sibling", " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:TRUE");
  await issue("broker", `${signedBy("issuer")} -addext subjectAltName=IP:127.0.0.1`);
  await issue("carol", signedBy("ca"));
  await openssl(`pkcs8 -topk8 -in carol.key -out locked.key -passout pass:${PASSWORDS.key}`);
  const both = (...files: string[]) => files.map((file) => readFileSync(join(dir, file), "utf8")).join("");
  writeFileSync(join(dir, "broker-store.pem"), both("broker.key", "broker.pem", "issuer.pem"));
  writeFileSync(join(dir, "carol-store.pem"), both("locked.key", "carol.pem"));
}

export async function startSecuredKafka() {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-secured-"));
  const reaper = new Reaper(dir);
  const freePorts = new FreePorts();
  const names = Object.keys(LISTENERS) as ListenerName[];
  const [ports, { classpath }] = await Promise.all([
    Promise.all(names.map(() => freePorts.take())),
    compileNode(KRAFT),
    makeCertificates(dir),
  ]);
  const portOf = (name: ListenerName) => ports[names.indexOf(name)]!;
  const address = (name: ListenerName) => `127.0.0.1:${portOf(name)}`;
  const users = `user_alice="${PASSWORDS.alice}" user_bob=${JSON.stringify(PASSWORDS.bob)}`;
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required ${users};`;
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  const properties = {
    "node.id": 7,
    "broker.rack": "east",
    "process.roles": "broker,controller",
    "log.dirs": join(dir, "data"),
    "controller.quorum.voters": `7@${address("CONTROLLER")}`,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "OPEN",
    listeners: names.map((name) => `${name}://${address(name)}`).join(),
    "listener.security.protocol.map": names.map((name) => `${name}:${LISTENERS[name]}`).join(),
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": join(dir, "broker-store.pem"),
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": join(dir, "ca.pem"),
    "listener.name.mutual.ssl.client.auth": "required",
    "sasl.enabled.mechanisms": "SCRAM-SHA-256",
    "listener.name.both.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "listener.name.both.plain.sasl.jaas.config": plain,
    "listener.name.both.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.both.scram-sha-512.sasl.jaas.config": scram,
    "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.brief.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.brief.scram-sha-256.connections.max.reauth.ms": 3000,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS;User:alice;User:CN=carol",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.enable": false,
  };
  const file = join(dir, "server.properties");
  const lines = Object.entries(properties).map((pair) => pair.join("=").replaceAll("\\", "\\\\"));
  writeFileSync(file, lines.join("\n"), "latin1");
  const scramUsers = ["256", "512"].flatMap((bits) => [
    "--add-scram",
    `SCRAM-SHA-${bits}=[name=alice,password=${PASSWORDS.alice}]`,
  ]);
  const format = ["format", "--cluster-id", CLUSTER_ID, "--config", file, ...scramUsers];
  const log: string[] = [];
  const jvm = new Jvm(["java", ...SMALL_JVM, "-cp", classpath, "KafkaNode", file, "kraft", ...format], reaper, (line) =>
    log.push(line),
  );
  const close = async () => {
    await jvm.end("SIGKILL");
    freePorts.release();
    await reaper.close();
  };
  if (!(await jvm.started)) {
    await close();
    throw new Error(`Kafka did not start:\n${log.slice(-30).join("\n")}`);
  }

  /** Sends CreateAcls v1, which tidemark's protocol package has no other use for. */
  async function allow(user: string, operation: keyof typeof OPERATIONS, topic: string) {
    const request = new Writer();
    const text = (value: string) => {
      request.int16(value.length);
      for (const byte of Buffer.from(value)) request.int8(byte);
    };
    const [TOPIC, LITERAL, ALLOW] = [2, 3, 3];
    request.int16(30);
    request.int16(1);
    request.int32(0);
    text("test");
    request.int32(1);
    request.int8(TOPIC);
    text(topic);
    request.int8(LITERAL);
    text(`User:${user}`);
    text("*");
    request.int8(OPERATIONS[operation]);
    request.int8(ALLOW);
    const open = { host: "127.0.0.1", port: portOf("OPEN") };
    const socket = await nodeEnvironment().network.connect(open, { timeoutMs: 10_000 });
    socket.send(request.finish());
    const answer = await new Promise<Buffer>((frame, close) => socket.on({ frame, close }));
    socket.close();
    const errorCode = new Reader(answer, 12).int16();
    if (errorCode !== 0) throw new Error(`CreateAcls failed with error ${errorCode}`);
  }

  return { dir, address, allow, close };
}
