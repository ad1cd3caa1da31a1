// Reads the broker configs in a Compose file or a Strimzi resource.
import { LineCounter, parseAllDocuments } from "yaml";
import { BadInputError } from "@tidemark/runtime";
import { readCompose } from "./compose-file.ts";
import { readSmallFile } from "./properties-file.ts";
import type { ServerFile } from "./server-file.ts";

interface Resource {
  readonly kind?: string;
  readonly items?: readonly Resource[];
  readonly spec?: { readonly kafka?: { readonly config?: unknown } };
  readonly services?: unknown;
}

/**
 * Every value stays text, as in a properties file. As a JavaScript number, Java's largest long would lose its last
 * digits.
 */
function readDocuments(path: string): Resource[] {
  const lineCounter = new LineCounter();
  const text = readSmallFile(path).replace(/\r\n?/g, "\n");
  const options = { schema: "failsafe", merge: true, uniqueKeys: false, logLevel: "silent", lineCounter } as const;
  return parseAllDocuments(text, options).map((document) => {
    // The parser's own message quotes the file, which may hold passwords.
    const invalid = (position: number, what: string): BadInputError =>
      new BadInputError(
        `${path}:${Math.max(1, lineCounter.linePos(position).line)}: This is not valid YAML. Check ${what}.`,
      );
    if (document.errors[0]) throw invalid(document.errors[0].pos[0], "its indentation and quotes");
    try {
      return Object(document.toJS({ maxAliasCount: 1000 }));
    } catch {
      throw invalid(document.range[0], "its anchors and aliases");
    }
  });
}

function readStrimzi(path: string, { spec }: Resource, others: readonly Resource[]): ServerFile {
  const config = spec!.kafka!.config || {};
  const isFlat = typeof config === "object" && Object.values(config).every((value) => typeof value === "string");
  if (!isFlat || Array.isArray(config)) {
    throw new BadInputError(`${path}: spec.kafka.config must map names to values, such as min.insync.replicas: 2.`);
  }
  const topics = others.filter(({ kind }) => kind === "KafkaTopic").length;
  return {
    values: config as Record<string, string>,
    placeOf: () => `${path}: spec.kafka.config: `,
    looksLikeName: (name) => /^[\w.-]+$/.test(name),
    isReadByKafka: true,
    notes:
      topics > 0 ? [`The KafkaTopic resources in ${path} are not read. On Kafka their configs win over these.`] : [],
  };
}

export function readYamlFile(path: string): ServerFile {
  const resources = readDocuments(path).flatMap((one) => (Array.isArray(one.items) ? one.items.map(Object) : [one]));
  const found: Resource[] = resources.filter(({ spec, services }: Resource) => spec?.kafka || services);
  if (found.length > 1) {
    throw new BadInputError(`${path} describes ${found.length} clusters. Give a file with only the one that you mean.`);
  }
  if (found[0])
    return found[0].services ? readCompose(path, found[0].services) : readStrimzi(path, found[0], resources);
  throw new BadInputError(
    `${path} has neither the services of a Compose file nor the spec.kafka of a Strimzi resource. ` +
      "Give one of those, or a broker's properties file.",
  );
}
