import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { expect, onTestFinished, test } from "vitest";
import { scram } from "./mechanisms.ts";
import { readCredentials } from "./sasl-config.ts";
import { withLogin } from "./with-login.ts";

const SECRET = "hunter2";
const login = (options) => withLogin(nodeEnvironment(), { bootstrapServers: "127.0.0.1:1", ...options });
const sasl = { "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN" };
const ssl = { "security.protocol": "SSL" };

// The exchange of RFC 7677, section 3.
const user = { mechanism: "SCRAM-SHA-256", username: "user", password: "pencil", isToken: false } as const;
const NONCE = "rOprNGfwEbeRWgbNEkqO";
const CHALLENGE = `r=${NONCE}%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096`;
const SIGNED = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=";

async function exchange(replies: string[], credentials = {}) {
  const said: string[] = [];
  const doubt = await scram({ ...user, ...credentials }, async (message) => replies[said.push(message) - 1]!, NONCE);
  return { said, doubt };
}

test("SCRAM gives the RFC's proof, and accepts its signature", async () => {
  const { said, doubt } = await exchange([CHALLENGE, SIGNED]);
  expect(said[1]).toMatch(/,p=dHzbZapWIk4jUhN\+Ute9ytag9zjfMHgsqmmiz7AndVQ=$/);
  expect(doubt).toBeUndefined();
  expect((await exchange([""], { username: "a,b=c" })).said).toEqual([`n,,n=a=2Cb=3Dc,r=${NONCE}`]);
});

test.for([
  [[CHALLENGE, SIGNED.replace("6rri", "7rri")], "signature"],
  [[CHALLENGE, ""], "signature"],
  [[CHALLENGE.replace("rOpr", "xOpr")], "another login"],
  [[CHALLENGE.replace("4096", "1")], "iterations"],
  [[CHALLENGE.replace("4096", "2000000000")], "iterations"],
])("SCRAM doubts a server that says %j", async ([replies, why]) => {
  expect((await exchange(replies as string[])).doubt).toContain(why);
});

test.for([
  [String.raw`x.PlainLoginModule required username="a" password="b \"c\" \\ ; d=e ";`, 'b "c" \\ ; d=e '],
  [`x.ScramLoginModule  REQUIRED\n password = 'it"s'\tusername=a ;`, 'it"s'],
  [
    `/* "old" */ x.PlainLoginModule required // username="z"\n username=a /* ; */ password="b//c/*d*/"; // e`,
    "b//c/*d*/",
  ],
])("sasl.jaas.config is read as Java reads %s", ([jaas, password]) => {
  expect(readCredentials({ ...sasl, "sasl.jaas.config": jaas })).toMatchObject({ username: "a", password });
});

test.for<[object, RegExp]>([
  [{ "security.protocol": "TLS" }, /must be PLAINTEXT or SSL/],
  [{ bootstrapServers: "a:1, sasl_ssl://b:1" }, /Set security.protocol=SASL_SSL/],
  [{ ...sasl, "sasl.mechanism": "GSSAPI" }, /Kerberos.*PLAIN or SCRAM user/],
  [{ ...sasl, "sasl.mechanism": undefined }, /Without it the mechanism is Kerberos/],
  [{ ...sasl, "sasl.jaas.config": `x.OAuthBearerLoginModule required clientSecret="${SECRET}";` }, /OAuth/],
  [{ ...sasl, "sasl.jaas.config": `x.PlainLoginModule required username="a" password="${SECRET}"` }, /semicolon/],
  [{ ...sasl, "sasl.jaas.config": `x.PlainLoginModule required username="a" password="${SECRET}"x";` }, /the form/],
  [{ ...sasl, "sasl.password": SECRET }, /needs a username/],
  [{ ...sasl, "sasl.mechanisms": "SCRAM-SHA-256" }, /Keep one/],
  [{ ...ssl, "ssl.truststore.type": "JKS", "ssl.truststore.location": "a.jks" }, /Convert it: keytool/],
  [{ ...ssl, "ssl.ca.location": "no/such.pem" }, /Cannot read no\/such.pem \(ENOENT\)/],
  [{ ...ssl, "ssl.ca.pem": "-----BEGIN CERTIFICATE-----" }, /backslash/],
  [{ ...ssl, "ssl.ca.pem": "-----BEGIN CERTIFICATE----- AAAA -----END CERTIFICATE-----" }, /damaged/],
  [{ ...ssl, "ssl.key.pem": SECRET }, /needs its certificate/],
  [{ ...ssl, "ssl.keystore.location": `-----BEGIN PRIVATE KEY-----${SECRET}` }, /takes a file's path/],
  [{ ...ssl, "enable.ssl.certificate.verification": false }, /always verifies/],
])("%j is refused with a message that says what to do and shows no secret", ([options, message]) => {
  expect(() => login(options)).toThrow(message);
  expect(() => login(options)).not.toThrow(SECRET);
});

test("a JKS store is recognised even if its type is not given, since JKS is Java's default", () => {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "store"), Buffer.from("feedfeed00000002", "hex"));
  expect(() => login({ ...ssl, "ssl.keystore.location": join(dir, "store") })).toThrow(/not PEM.*openssl pkcs12/);
});

test("an address that takes no connection is not probed", async () => {
  let attempts = 0;
  const connect = () => Promise.reject(new Error(`refused ${++attempts}`));
  const base = nodeEnvironment();
  const [{ network }] = withLogin(
    { ...base, network: { ...base.network, connect } },
    { bootstrapServers: "127.0.0.1:1" },
  );
  const address = { host: "127.0.0.1", port: 1 };
  await expect(network.connect(address, { timeoutMs: 1 })).rejects.toThrow("refused 1");
  await network.explainHangUp!(address);
  expect(attempts).toBe(1);
});

test("the client is given no part of the login", () => {
  const [, options] = login({ ...sasl, "sasl.username": "a", "sasl.password": SECRET, acks: 1 });
  expect(options).toEqual({ bootstrapServers: "127.0.0.1:1", acks: 1 });
});
