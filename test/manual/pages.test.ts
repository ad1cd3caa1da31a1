import { existsSync, readdirSync, readFileSync } from "node:fs";
import { HANDLERS } from "@tidemark/broker";
import { ACTION_NAMES, BASE_SETTINGS } from "@tidemark/cluster";
import { builtInDrillNames } from "@tidemark/drills/node";
import { adminConfigs, brokerConfigs, consumerConfigs, controllerConfigs, formatConfigValue } from "@tidemark/metadata";
import { actingConfigs, producerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import { format } from "prettier";
import { expect, test } from "vitest";

const root = new URL("../..", import.meta.url);

function section(title, about, definitions) {
  const rows = Object.entries(actingConfigs(definitions)).map(([name, { default: value, expects, doc }]) => {
    const lab = name in BASE_SETTINGS ? ` (lab: ${BASE_SETTINGS[name]})` : "";
    const shown = value === 2 ** 63 ? "never" : formatConfigValue(value) || "none";
    return `| \`${name}\` | ${shown}${lab} | ${expects.replace(/^a whole number,? (from )?/, "")} | ${doc} |`;
  });
  return [`## ${title}`, "", about, "", "| Name | Default | Values | Meaning |", "|-|-|-|-|", ...rows, ""].join("\n");
}

const code = (names) => names.map((name) => `\`${name}\``).join(", ");

/** A table of the server configs for which `keyOf` has an answer, with a row for each answer. */
function grouped(header, keyOf) {
  const rows = new Map();
  for (const [name, definition] of Object.entries(serverConfigs)) {
    const key = keyOf(definition);
    if (key) rows.set(key, [...(rows.get(key) ?? []), name]);
  }
  return [header, "|-|-|", ...[...rows].map(([key, names]) => `| ${key} | ${code(names)} |`)].join("\n");
}

const KAFKAS_OTHERS = `## Kafka's other configs

tidemark knows every broker and topic config of Kafka 3.5 and 4.4. One that is not listed above is a synonym, has no
effect, or is refused. [kafka-table.ts](../packages/metadata/src/config/kafka-table.ts) lists them all.

### Synonyms

A broker's name for a topic's default acts wherever a cluster's configs are given, and a topic's own name works there
too, except in [a file that Kafka starts from](cli.md#names-that-kafka-ignores). If one file or one command line has
several, the topic's name wins, and then the first in its row. A topic itself takes only its own names, as in Kafka.

${grouped("| Topic config | A broker's names for it |", ({ synonym, inert }) => synonym && !inert && code([synonym.of]))}

### No effect

These have no bearing on what tidemark shows: threads, buffers, metrics and Kafka's own controllers. Their values
are checked for their type and described to clients, and a command lists them once as it starts.

A node's id, addresses and folders, and everything about TLS and SASL, are listed as not used. Their values are not
kept, so no password reaches a folder, an event or a client.

### Refused

A value that would change the outcome is refused with the reason. Kafka's default is always accepted, and so is another
value that asks for nothing more, such as \`log.cleaner.threads=4\`. As in Kafka, \`min.compaction.lag.ms\` cannot exceed
\`max.compaction.lag.ms\`, nor \`replica.fetch.wait.max.ms\` a broker's \`replica.lag.time.max.ms\` or
\`replica.socket.timeout.ms\`.

${grouped("| Reason | Configs |", ({ refusal, synonym }) => !synonym && refusal?.("?"))}`;

test("the config reference is what the config definitions say", async () => {
  const page = [
    "<!-- Made from packages/metadata/src/config. To renew it: npx vitest run test/manual/pages --update -->",
    "# Configuration",
    "Names and defaults are Kafka's. Give them with `--set name=value`, in a [file](cli.md#settings) (`--config`), in a drill " +
      "or to the library. Outside such a file, an unknown name is an error. The lab (`tidemark up` and `startCluster()`) changes the " +
      "defaults marked below, so that a failure takes seconds to play out; [drills](drills.md) shorten some further.",
    section(
      "Topics",
      "A topic's own value comes first, then the broker's, then the controller's. A change to a topic acts at once. " +
        "Elections go by the topic and the controller alone, and with eligible leader replicas so does " +
        "`min.insync.replicas`. As in Kafka, both internal topics have their own `cleanup.policy`, `compression.type` " +
        "and `segment.bytes`, and `__transaction_state` its own min ISR and clean elections.",
      topicConfigs,
    ),
    section(
      "Brokers",
      "Read at start. A broker also takes the controller's names, and passes over them.",
      brokerConfigs,
    ),
    section(
      "Controller",
      "Read at start. The controller also takes the brokers' names, and passes over them.",
      controllerConfigs,
    ),
    KAFKAS_OTHERS,
    section("Producer", "For `Producer`, `tidemark produce` and drills.", producerConfigs),
    section("Consumer", "For `Consumer`, `tidemark consume` and a drill's group.", consumerConfigs),
    section("Admin", "For `Admin`.", adminConfigs),
  ].join("\n\n");
  await expect(await format(page, { parser: "markdown" })).toMatchFileSnapshot("../../docs/configuration.md");
});

const pages = [
  "README.md",
  "CHANGELOG.md",
  "examples/README.md",
  ...readdirSync(new URL("docs", root))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const declares = (source, name) =>
  new RegExp(`(function|class|interface|const|private|async|^ ) ${name}\\b`, "m").test(source);

test.each(pages)("every link in %s leads to a file, and to the code that it names", (page) => {
  const url = new URL(page, root);
  const links = [...readFileSync(url, "utf8").matchAll(/\[([^\]]*)\]\((?!https?:|#)([^)#]+)[^)]*\)/g)];
  const broken = links.filter(([, label, path]) => {
    const target = new URL(path, url);
    const name = path.endsWith(".ts") ? /^`(?:\w+\.)?(\w{3,})(?:\(\))?`$/.exec(label)?.[1] : undefined;
    return !existsSync(target) || (name !== undefined && !declares(readFileSync(target, "utf8"), name));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(["replication.md", "drills.md"])("%s names every built-in drill", (page) => {
  const text = readFileSync(new URL(`docs/${page}`, root), "utf8");
  expect(builtInDrillNames().filter((name) => !text.includes(`${name}\``))).toEqual([]);
});

const read = (page) => readFileSync(new URL(page, root), "utf8");

test("cli.md has every action", () => {
  const [, actions] = /^## Actions$(.*?)^## /ms.exec(read("docs/cli.md"));
  expect(ACTION_NAMES.filter((name) => !new RegExp(`\`${name}[ \`]`).test(actions))).toEqual([]);
});

test("clients.md has the versions of every request that a broker serves", () => {
  const [, list] = /^## Request versions$.*?^(- .*?)\n\n/ms.exec(read("docs/clients.md"));
  const served = HANDLERS.map(({ api: { name, minVersion, maxVersion } }) =>
    minVersion === maxVersion ? `${name} ${minVersion}` : `${name} ${minVersion}–${maxVersion}`,
  );
  expect(list.match(/\w+ \d+(–\d+)?/g).sort()).toEqual(served.sort());
});
