import { existsSync, readdirSync, readFileSync } from "node:fs";
import { HANDLERS } from "@tidemark/broker";
import { ACTION_NAMES, BASE_SETTINGS } from "@tidemark/cluster";
import { builtInDrillNames } from "@tidemark/drills/node";
import { adminConfigs, brokerConfigs, consumerConfigs, controllerConfigs, formatConfigValue } from "@tidemark/metadata";
import { actingConfigs, producerConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";

const root = new URL("../..", import.meta.url);
const read = (page) => readFileSync(new URL(page, root), "utf8");

function section(title, about, definitions) {
  const rows = Object.entries(actingConfigs(definitions)).map(([name, { default: value, expects, doc }]) => {
    const underUp = name in BASE_SETTINGS ? ` (\`up\`: ${BASE_SETTINGS[name]})` : "";
    const shown = value === 2 ** 63 ? "never" : formatConfigValue(value) || "none";
    return `| \`${name}\` | ${shown}${underUp} | ${expects.replace(/^a whole number,? (from )?/, "")} | ${doc} |`;
  });
  return [`## ${title}`, "", about, "", "| Name | Default | Values | Meaning |", "|-|-|-|-|", ...rows, ""].join("\n");
}

const pickConfigs = (definitions, isWanted) =>
  Object.fromEntries(Object.entries(definitions).filter(([name]) => isWanted(name)));
const isOfAllClients = (name) =>
  [producerConfigs, consumerConfigs].every((definitions) => definitions[name] === adminConfigs[name]) &&
  name in adminConfigs;
const ownConfigs = (definitions) => pickConfigs(definitions, (name) => !isOfAllClients(name));

const code = (names) => names.map((name) => `\`${name}\``).join(", ");

/** Groups the server configs into table rows by what `keyOf` returns. A config without a key is left out. */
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

On a broker, Kafka has other names for the defaults of topic configs. Where you configure a cluster, tidemark takes both
kinds, except in [a file that Kafka starts from](cli.md#names-that-kafka-ignores). If you give several names for one
config, the topic's name wins, and then the first in its row. A topic itself takes only its own names, as in Kafka.

${grouped("| Topic config | A broker's names for it |", ({ synonym, inert }) => synonym && !inert && code([synonym.of]))}

### No effect

Configs for threads, buffers, metrics and Kafka's own controllers do not change what tidemark shows. tidemark checks
the type of their values, reports them to clients that ask, and lists them once as a command starts.

A node's id, addresses and folders, and everything about TLS and SASL, are listed as not used. Their values are not
kept, so no password reaches a folder, an event or a client.

### Refused

tidemark refuses a value that would make Kafka behave in a way that it cannot, and says why. It accepts Kafka's default,
and any value that behaves the same, such as \`log.cleaner.threads=4\`. As in Kafka, \`min.compaction.lag.ms\` cannot exceed
\`max.compaction.lag.ms\`, nor \`replica.fetch.wait.max.ms\` a broker's \`replica.lag.time.max.ms\` or
\`replica.socket.timeout.ms\`.

${grouped("| Reason | Configs |", ({ refusal, synonym }) => !synonym && refusal?.("?"))}`;

test("the config reference is what the config definitions say", async () => {
  const page = [
    "<!-- Made from packages/metadata/src/config. To renew it: npx vitest run test/manual/pages --update -->",
    "# Configuration",
    "This page lists the configs that you can set, with Kafka's names and defaults. Give one as in " +
      "`tidemark up --set min.insync.replicas=2`, in a [`--config` file](cli.md#settings), in a drill or to the library. " +
      "Outside a `--config` file, an unknown name is an error.",
    "`tidemark up` and `startCluster()` change the defaults marked with `up`, so that a failure plays out in seconds. " +
      "[Drills](drills.md#timing) shorten some timers further.",
    section(
      "Topics",
      "A topic's own value overrides the broker's, which overrides the controller's. A change to a topic acts at once. " +
        "A broker's value does not count for unclean election, nor for `min.insync.replicas` under eligible leader " +
        "replicas. As in Kafka, both internal topics have their own `cleanup.policy`, `compression.type` " +
        "and `segment.bytes`, and `__transaction_state` its own min ISR and clean elections.",
      topicConfigs,
    ),
    section(
      "Brokers",
      "A broker reads these when it starts. It accepts and ignores the controller's configs.",
      brokerConfigs,
    ),
    section(
      "Controller",
      "The controller reads these when it starts. It accepts and ignores the brokers' configs.",
      controllerConfigs,
    ),
    KAFKAS_OTHERS,
    section("All clients", "For the producer, the consumer and `Admin`.", pickConfigs(adminConfigs, isOfAllClients)),
    section("Producer", "For `Producer`, `tidemark produce` and drills.", ownConfigs(producerConfigs)),
    section("Consumer", "For `Consumer`, `tidemark consume` and a drill's group.", ownConfigs(consumerConfigs)),
    section("Admin", "For `Admin`.", ownConfigs(adminConfigs)),
  ].join("\n\n");
  await expect(await format(page, { ...(await resolveConfig("README.md")), parser: "markdown" })).toMatchFileSnapshot(
    "../../docs/configuration.md",
  );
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
  const links = [...read(page).matchAll(/\[([^\]]*)\]\((?!https?:|#)([^)#]+)[^)]*\)/g)];
  const broken = links.filter(([, label, path]) => {
    const target = new URL(path, url);
    const name = path.endsWith(".ts") ? /^`(?:\w+\.)?(\w{3,})(?:\(\))?`$/.exec(label)?.[1] : undefined;
    return !existsSync(target) || (name !== undefined && !declares(readFileSync(target, "utf8"), name));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

/** The anchors that GitHub makes of a page's headings. */
const anchorsOf = (page) =>
  [
    ...read(page)
      .replace(/^```.*?^```/gms, "")
      .matchAll(/^#+ (.*)/gm),
  ].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("every link to a heading in %s finds that heading", (page) => {
  const url = new URL(page, root);
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)];
  const broken = links.filter(([, path, anchor]) => !anchorsOf(new URL(path, url)).includes(anchor));
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README's table has every page of the manual", () => {
  const [, table] = read("README.md").split("## The manual");
  expect(pages.filter((page) => page.startsWith("docs/") && !table.includes(`(${page})`))).toEqual([]);
});

test.each(["replication.md", "drills.md"])("%s names every built-in drill", (page) => {
  const text = read(`docs/${page}`);
  expect(builtInDrillNames().filter((name) => !text.includes(`${name}\``))).toEqual([]);
});

test("cli.md has every action", () => {
  const [, actions] = /^## Actions$(.*?)^## /ms.exec(read("docs/cli.md"));
  expect(ACTION_NAMES.filter((name) => !new RegExp(`\`${name}[ \`]`).test(actions))).toEqual([]);
});

test("clients.md has the versions of every request that a broker serves", () => {
  const [, list] = /^## Request versions$.*?^(- .*?)\n\n/ms.exec(read("docs/clients.md"));
  const served = HANDLERS.map(({ api: { name, minVersion, maxVersion } }) =>
    minVersion === maxVersion ? `${name} ${minVersion}` : `${name} ${minVersion}–${maxVersion}`,
  );
  expect(
    list
      .replace(/\s+/g, " ")
      .match(/\w+ \d+(–\d+)?/g)
      .sort(),
  ).toEqual(served.sort());
});
