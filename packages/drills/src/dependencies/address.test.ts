import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { hidePasswords } from "@tidemark/runtime";
import { parseDependencyAddress } from "./address.ts";
import { fillAddress, passwordsOf, withoutPasswords } from "./drill-passwords.ts";

const PROXY = { host: "127.0.0.1", port: 7 };

test.for([
  ["db:5432", "127.0.0.1:7", []],
  ["postgres://app@db:5432/shop", "postgres://app@127.0.0.1:7/shop", []],
  [
    "postgres://app:p@ss:5432/w@db:5432/shop?x=a@b",
    "postgres://app:p@ss:5432/w@127.0.0.1:7/shop?x=a@b",
    ["p@ss:5432/w"],
  ],
  ["redis://:pw@db:5432", "redis://:pw@127.0.0.1:7", ["pw"]],
  ["jdbc:postgresql://db:5432/s?password=pw&a=1", "jdbc:postgresql://127.0.0.1:7/s?password=pw&a=1", ["pw"]],
  ["jdbc:sqlserver://db:5432;Password=pw;a=1", "jdbc:sqlserver://127.0.0.1:7;Password=pw;a=1", ["pw"]],
  ["app:pw@tcp(db:5432)/shop", "app:pw@tcp(127.0.0.1:7)/shop", ["pw"]],
  ["host=db port=5432 password='p w'", "host=127.0.0.1 port=7 password='p w'", ["p w"]],
  ["Host=db;Port=5432;Pwd=pw", "Host=127.0.0.1;Port=7;Pwd=pw", ["pw"]],
])("%s leads through the proxy", ([address, proxied, passwords]) => {
  const parsed = parseDependencyAddress(address);
  expect(parsed).toMatchObject({ target: { host: "db", port: 5432 }, passwords });
  expect(parsed.through(PROXY)).toBe(proxied);
});

test("an IPv6 host is dialled without its brackets", () => {
  expect(parseDependencyAddress("redis://[::1]:6379/0").target).toEqual({ host: "::1", port: 6379 });
});

test.for(["postgres://app:1234@db/shop", "mongodb://a:1,b:2/x", "db:0", "db:70000", "sqlite:///a.db", "host=db", ""])(
  "%j does not name exactly one host and port",
  (address) => expect(parseDependencyAddress(address)).toBeUndefined(),
);

const drillWith = (app) => ({ name: "x", steps: [], apps: { a: { run: "true", reads: "drill", ...app } } });

test("a password is hidden in its place, and wherever else it turns up, with or without its escapes", () => {
  const known = passwordsOf(drillWith({ depends: "DB=${URL}" }), { URL: "postgres://app:open%20sesame@db:1/shop" });
  expect(hidePasswords("bad login: open sesame (open%20sesame)", known)).toBe("bad login: *** (***)");
  expect(hidePasswords("amqp://u:other@h PGPASSWORD=x psql PWD=/home", known)).toContain("u:***@h PGPASSWORD=*** psql");
});

test("every address has its password hidden, whatever form the others have", () => {
  const depends = {
    A: "redis://db:1",
    B: "app:first@tcp(db:1)/shop",
    C: "redis://:$econd one@db:1",
    D: "x://a:${P}@db:1",
  };
  const { drills } = withoutPasswords([drillWith({ depends })]);
  expect(drills[0].apps.a.depends).toEqual({
    ...depends,
    B: "app:${TIDEMARK_PASSWORD}@tcp(db:1)/shop",
    C: "redis://:${TIDEMARK_PASSWORD_2}@db:1",
  });
});

test("a password that is also the user's name does not give itself away", () => {
  const address = "postgres://postgres:postgres@db:1/shop";
  const known = passwordsOf(drillWith({ depends: { DB: address } }));
  expect(hidePasswords(address, known)).toBe("postgres://postgres:***@db:1/shop");
});

test.for(["postgres://app:hunter22@db:1/shop", "app:hunter22@tcp(db:1)/shop", "host=db port=1 password=hunter22"])(
  "a saved drill has no password, and its commands work once the variable holds the password of %s",
  (address) => {
    const outputs = `PGPASSWORD=hunter22 printenv PGPASSWORD; echo -phunter22 "it's ${address}" 'a "${address}'`;
    const { drills, variables } = withoutPasswords([drillWith({ depends: { DB: address }, outputs })]);
    expect(JSON.stringify(drills)).not.toContain("hunter22");
    expect(variables).toEqual(["TIDEMARK_PASSWORD"]);
    const env = { ...process.env, TIDEMARK_PASSWORD: "hunter22" };
    const printed = (command) => execFileSync("/bin/sh", ["-c", command], { env, encoding: "utf8" });
    expect(printed(drills[0].apps.a.outputs)).toBe(printed(outputs));
    expect(fillAddress(drills[0].apps.a.depends.DB, env)).toBe(address);
  },
);
