// tidemark's commands and library against an Apache Kafka that wants TLS, SASL and ACLs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Admin, Consumer, Producer } from "@tidemark/cli";
import { launch, PATIENTLY, scratchFolder } from "../support/command.ts";
import { PASSWORDS, startSecuredKafka, type ListenerName } from "./support/secured-kafka.ts";

let kafka: Awaited<ReturnType<typeof startSecuredKafka>>;

const file = (name: string) => join(kafka.dir, name);
const inline = (name: string) => readFileSync(file(name), "utf8").trim().replaceAll("\n", " \\\r\n    ");
const trusting = (protocol: string) => ({ "security.protocol": protocol, "ssl.ca.location": file("ca.pem") });
const as = (user: "alice" | "bob", mechanism: string, protocol = "SASL_SSL") => ({
  ...trusting(protocol),
  "sasl.mechanisms": mechanism,
  "sasl.username": user,
  "sasl.password": PASSWORDS[user],
});
const carol = (name = "carol") => ({
  ...trusting("ssl"),
  "ssl.certificate.location": file(`${name}.pem`),
  "ssl.key.location": file(`${name}.key`),
});

async function tidemark(command: string, listener: ListenerName, properties: string, input = "") {
  const path = join(scratchFolder(), "client.properties");
  writeFileSync(path, `\ufeffbootstrap.servers=${kafka.address(listener)}\r\n${properties}`);
  const result = await launch([...command.split(" "), "--command-config", path], input).ended;
  for (const password of Object.values(PASSWORDS)) expect(result.stdout + result.stderr).not.toContain(password);
  return result;
}

const bobsFile = () => String.raw`
security.protocol = SASL_SSL
ssl.truststore.type=PEM
ssl.truststore.location=${file("ca.pem")}
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
  username='bob' \
  password=${JSON.stringify(PASSWORDS.bob).replaceAll("\\", "\\\\")};`;

describe("quick: a secured Kafka", () => {
  beforeAll(async () => {
    kafka = await startSecuredKafka();
    await using admin = new Admin({ bootstrapServers: kafka.address("OPEN") });
    await Promise.all(["orders", "seen", "hidden", "brief"].map((name) => admin.createTopic(name)));
    await kafka.allow("bob", "describe", "orders");
    await kafka.allow("bob", "describe-configs", "orders");
    await kafka.allow("bob", "describe", "seen");
    await using bob = new Admin({ bootstrapServers: kafka.address("BOTH"), ...as("bob", "PLAIN") });
    await vi.waitFor(async () => expect(await bob.listTopics()).toEqual(["orders", "seen"]), PATIENTLY);
  }, 300_000);
  afterAll(() => kafka?.close());

  test.for<[string, ListenerName, () => object]>([
    ["TLS alone", "TLS", () => trusting("SSL")],
    ["the issuing authority alone", "TLS", () => ({ ...trusting("SSL"), "ssl.ca.location": file("issuer.pem") })],
    ["TLS 1.2", "MUTUAL", () => ({ ...carol(), "ssl.enabled.protocols": "TLSv1.2" })],
    ["a client certificate", "MUTUAL", carol],
    [
      "an encrypted key in a PEM store",
      "MUTUAL",
      () => ({
        ...trusting("SSL"),
        "ssl.keystore.location": file("carol-store.pem"),
        "ssl.key.password": PASSWORDS.key,
      }),
    ],
    ["PLAIN", "BOTH", () => as("alice", "PLAIN")],
    ["SCRAM-SHA-512", "BOTH", () => as("alice", "SCRAM-SHA-512")],
    ["SCRAM-SHA-256 without TLS", "SASL", () => as("alice", "scram-sha-256", "sasl_plaintext")],
  ])("accepts a login with %s", async ([, listener, login]) => {
    await using admin = new Admin({ bootstrapServers: kafka.address(listener), ...login() });
    expect(await admin.listTopics()).toContain("hidden");
    for (const password of Object.values(PASSWORDS)) expect(inspect(admin, { depth: 20 })).not.toContain(password);
  });

  test.for<[string, ListenerName, () => object, RegExp]>([
    ["a wrong password", "BOTH", () => ({ ...as("alice", "PLAIN"), "sasl.password": "guess" }), /log in .* as "alice"/],
    ["an unknown user", "BOTH", () => as("bob", "SCRAM-SHA-512"), /log in .* as "bob" with SCRAM-SHA-512/],
    ["another mechanism", "SASL", () => as("alice", "PLAIN", "SASL_PLAINTEXT"), /Set sasl.mechanism to SCRAM-SHA-256/],
    ["an untrusted certificate", "TLS", () => ({ "security.protocol": "SSL" }), /certificate .* is not trusted/],
    [
      "another authority under the same root",
      "TLS",
      () => ({ ...trusting("SSL"), "ssl.ca.location": file("sibling.pem") }),
      /certificate .* is not trusted/,
    ],
    ["a missing client certificate", "MUTUAL", () => trusting("SSL"), /wants a client certificate/],
    ["a stranger's client certificate", "MUTUAL", () => carol("stranger"), /wants a client certificate/],
    [
      "a missing client certificate under TLS 1.2",
      "MUTUAL",
      () => ({ ...trusting("SSL"), "ssl.enabled.protocols": "TLSv1.2" }),
      /wants a client certificate/,
    ],
    ["a listener that expects TLS", "TLS", () => ({}), /expects TLS/],
    [
      "a listener that expects TLS under SASL",
      "BOTH",
      () => as("alice", "PLAIN", "SASL_PLAINTEXT"),
      /expects TLS.*SASL_SSL/,
    ],
    ["a listener that expects SASL", "SASL", () => ({}), /expects a SASL login \(SCRAM-SHA-256\).*SASL_PLAINTEXT/],
    ["a listener that expects SASL over TLS", "BOTH", () => trusting("SSL"), /expects a SASL login.*SASL_SSL/],
    ["a listener without TLS", "SASL", () => as("alice", "PLAIN"), /does not use TLS.*SASL_PLAINTEXT/],
    ["a listener without SASL", "TLS", () => as("alice", "PLAIN"), /does not use SASL/],
  ])("every client's error names the cause: %s", async ([, listener, login, message]) => {
    const options = { bootstrapServers: kafka.address(listener), ...login() };
    await using admin = new Admin(options);
    await using producer = new Producer(options);
    await using consumer = new Consumer({ ...options, topics: ["orders"], "group.id": "g" });
    await Promise.all(
      [admin.listTopics(), producer.send({ topic: "orders", value: "a" }), consumer.poll()].map((call) =>
        expect(call).rejects.toThrow(message),
      ),
    );
  });

  test("the host name is verified unless that is turned off", async () => {
    const options = { bootstrapServers: kafka.address("TLS").replace("127.0.0.1", "localhost"), ...trusting("SSL") };
    await using strict = new Admin(options);
    await expect(strict.listTopics()).rejects.toThrow(/is for another host name/);
    await using lenient = new Admin({ ...options, "ssl.endpoint.identification.algorithm": "" });
    expect(await lenient.listTopics()).toContain("orders");
  });

  test("a producer outlasts its session without one failed attempt", async () => {
    const login = as("alice", "SCRAM-SHA-256", "SASL_PLAINTEXT");
    const errors: string[] = [];
    const onAttemptError = (code: string) => errors.push(code);
    await using producer = new Producer({ bootstrapServers: kafka.address("BRIEF"), ...login, onAttemptError });
    const send = () => producer.send({ topic: "brief", value: "a" });
    await send();
    let sent = 1;
    for (const end = Date.now() + 3500; Date.now() < end; sent++) expect((await send()).offset).toBe(sent);
    expect(errors).toEqual([]);
  });

  test("the commands read Java's properties, with PEM inline", async () => {
    const properties = `security.protocol=SSL
ssl.truststore.type=PEM
ssl.truststore.certificates=${inline("ca.pem")}
ssl.keystore.type=PEM
ssl.keystore.certificate.chain=${inline("carol.pem")}
ssl.keystore.key=${inline("locked.key")}
ssl.key.password=${PASSWORDS.key}`;
    expect(await tidemark("produce --topic orders", "MUTUAL", properties, "a\nb\n")).toMatchObject({ code: 0 });
    const read = await tidemark(
      "consume --topic orders --group g --from-beginning --exit-at-end",
      "MUTUAL",
      properties,
    );
    expect(read).toEqual({ code: 0, stdout: "a\nb\n", stderr: "" });
  });

  test("check lists what it may not read as unchecked, and does not pass", async () => {
    const all = await tidemark("check --json", "BOTH", bobsFile());
    expect(JSON.parse(all.stdout)).toMatchObject({
      passed: false,
      partialView: true,
      topics: [{ topic: "orders", replicaLagTimeMaxMs: null }],
      unchecked: [{ topic: "seen", why: expect.stringContaining("TOPIC_AUTHORIZATION_FAILED") }],
      brokers: [{ id: 7, rack: "east", ifStopped: { offline: ["orders-0", "seen-0"] } }],
    });
    const out = join(scratchFolder(), "orders.yaml");
    await tidemark(`check --topic orders --out ${out}`, "BOTH", bobsFile());
    const proof = await launch(["drill", out, "--simulate", "--json", "--no-remedies"]).ended;
    expect(JSON.parse(proof.stdout)).toMatchObject({ passed: true, ledger: { lost: 1 } });
    const named = await tidemark("check --topic hidden", "BOTH", bobsFile());
    expect(named).toMatchObject({ code: 1, stdout: expect.stringContaining("UNCHECKED  hidden") });
  });

  test("a missing ACL is named, and is not waited out", async () => {
    const lacking = { code: 1, stderr: expect.stringContaining("TOPIC_AUTHORIZATION_FAILED") };
    expect(await tidemark("consume --topic orders", "BOTH", bobsFile())).toMatchObject(lacking);
    const options = { bootstrapServers: kafka.address("BOTH"), ...as("bob", "PLAIN") };
    await using producer = new Producer({ ...options, "enable.idempotence": false });
    for (const topic of ["orders", "hidden"]) {
      const refused = { code: "TOPIC_AUTHORIZATION_FAILED", mayHaveBeenWritten: false };
      await expect(producer.send({ topic, value: "a" })).rejects.toMatchObject(refused);
    }
    const started = await tidemark("produce --topic orders --json", "BOTH", bobsFile(), "a\n");
    expect(started).toMatchObject({ code: 1, stderr: expect.stringMatching(/_AUTHORIZATION_FAILED/) });
    expect(started.stderr).not.toContain("delivery.timeout.ms");
  });
});
