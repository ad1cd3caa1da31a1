import { existsSync, readdirSync, readFileSync } from "node:fs";
import { brokerConfigs, consumerConfigs, controllerConfigs, formatConfigValue } from "@tidemark/protocol";
import { adminConfigs, producerConfigs, topicConfigs } from "@tidemark/protocol";
import { LAB_SETTINGS } from "@tidemark/lab";
import { builtInDrillNames } from "@tidemark/lab/node/drill-files";
import { format } from "prettier";
import { expect, test } from "vitest";

const root = new URL("..", import.meta.url);

function section(title, about, definitions) {
  const rows = Object.entries(definitions).map(([name, { default: value, expects, doc }]) => {
    const lab = name in LAB_SETTINGS ? ` (lab: ${LAB_SETTINGS[name]})` : "";
    const shown = value === 2 ** 63 ? "never" : formatConfigValue(value) || "none";
    return `| \`${name}\` | ${shown}${lab} | ${expects.replace(/^a whole number,? (from )?/, "")} | ${doc} |`;
  });
  return [`## ${title}`, "", about, "", "| Name | Default | Values | Meaning |", "|-|-|-|-|", ...rows, ""].join("\n");
}

test("the config reference is what the config definitions say", async () => {
  const page = [
    "<!-- Made from packages/protocol/src/config. To renew it: npx vitest run test/docs --update -->",
    "# Configuration",
    "Names and defaults are Kafka's. Give them with `--set name=value`, in a properties file (`--config`), in a drill " +
      "or to the library. An unknown name is an error. The lab (`tidemark up` and `startCluster()`) changes the " +
      "defaults marked below, so that a failure takes seconds to play out; [drills](drills.md) shorten some further.",
    section(
      "Topics",
      "A topic's own value comes first, then the broker's, then the controller's. A change to a topic acts at once. " +
        "Elections go by the topic and the controller alone, and with eligible leader replicas so does " +
        "`min.insync.replicas`.",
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
    section("Producer", "For `Producer`, `tidemark produce` and drills.", producerConfigs),
    section("Consumer", "For `Consumer` and `tidemark consume`.", consumerConfigs),
    section("Admin", "For `Admin`.", adminConfigs),
  ].join("\n\n");
  await expect(await format(page, { parser: "markdown" })).toMatchFileSnapshot("../docs/configuration.md");
});

const pages = [
  "README.md",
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
