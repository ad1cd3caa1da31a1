// Finds the brokers among a Compose file's services, and turns their KAFKA_* variables into configs.
import { brokerConfigs, controllerConfigs, filterSettings, findConfig, formatConfigValue } from "@tidemark/metadata";
import { serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import {
  environmentOf,
  interpolate,
  shellVariables,
  type ComposeService,
  type Variables,
} from "./compose-variables.ts";
import { NODE_CONFIGS, type ServerFile } from "./server-file.ts";

interface KafkaService {
  readonly name: string;
  readonly service: ComposeService;
  readonly values: Settings;
  /**
   * The path of an env_file that is missing. That is an error only for a Kafka node, since other services' files often
   * hold secrets and are left out on purpose.
   */
  readonly missingFile: string | undefined;
  /**
   * The configs whose variable lacks the `CFG_` that Bitnami's image wants. Only some releases of that image read such
   * a variable.
   */
  readonly unprefixed: readonly string[];
}

/** Kafka's images read one underscore as a dot, two as an underscore, and three as a dash. */
const configNameOf = (variable: string): string =>
  variable.toLowerCase().replace(/_{1,3}/g, ({ length }) => "._-"[length - 1]!);

const variableOf = (name: string): string => name.toUpperCase().replaceAll(".", "_");

function withPrefix(prefix: string, variables: Variables): Settings {
  const own = Object.entries(variables).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(own.map(([name, value]) => [configNameOf(name.slice(prefix.length)), value!]));
}

function configsOf(image: string, variables: Variables): Pick<KafkaService, "values" | "unprefixed"> {
  const plain = withPrefix("KAFKA_", variables);
  if (/(^|\/)(apache|confluentinc)\//.test(image)) return { values: plain, unprefixed: [] };
  const prefixed = withPrefix("KAFKA_CFG_", variables);
  const others = filterSettings(plain, (name) => !name.startsWith("cfg.") && !(name in prefixed));
  return { values: { ...others, ...prefixed }, unprefixed: image.includes("bitnami") ? Object.keys(others) : [] };
}

/**
 * Finds the services that are Kafka nodes. Tools and applications have KAFKA_* variables too, so a node is known by a
 * config that only nodes have, or else by its image. A job that only borrows Confluent's image sets such a config to
 * "ignored".
 */
function findNodes(all: readonly KafkaService[]): KafkaService[] {
  const nodes = all.filter(({ values }) => NODE_CONFIGS.some((name) => name in values && values[name] !== "ignored"));
  if (nodes.length > 0) return nodes;
  const named = all.filter(({ service }) => /(^|\/)(cp-)?kafka(-native)?(:|@|$)/.test(String(service.image)));
  return named.length > 0 ? named : all.filter(({ values }) => Object.keys(values).some(takesEffect));
}

/**
 * Whether a config takes effect in tidemark. `broker.rack` does not count: it differs from broker to broker, and a
 * command that runs all the brokers leaves it out.
 */
const takesEffect = (name: string): boolean =>
  name !== "broker.rack" && !(findConfig(serverConfigs, name) ?? { inert: true }).inert;

/**
 * Whether a dedicated controller's value for this config is the one that counts. For other configs the brokers' value
 * counts.
 */
const isDecidedByController = (name: string): boolean =>
  name === "unclean.leader.election.enable" || (name in controllerConfigs && !(name in brokerConfigs));

function checkHasNoOtherConfigs(path: string, { name, service, missingFile }: KafkaService): void {
  const mentions = (part: unknown, pattern: RegExp): boolean =>
    [part].flat().some((one) => pattern.test(Object(one).target ?? String(one)));
  const other =
    (missingFile && `${missingFile}, which is missing. Put it there`) ||
    (service.extends !== undefined && 'extends. Give the output of "docker compose config"') ||
    ([service.command, service.entrypoint].some((part) => mentions(part, /--override/)) &&
      "--override. Put them into a properties file") ||
    (mentions(service.volumes, /server\.properties|\/mnt\/shared\/config/) &&
      "a mounted file. Give that file, and any variables with --set");
  if (other) throw new BadInputError(`${path}: The service ${name} gets configs through ${other}.`);
}

/**
 * tidemark gives all nodes the same configs. This finds the configs for which the file gives no single, certain value,
 * each with a sentence that says why.
 */
function doubtsOf(brokers: readonly KafkaService[], controllers: readonly KafkaService[]): Record<string, string> {
  const nodes = [...brokers, ...controllers];
  const doubts: Record<string, string> = {};
  for (const name of new Set(nodes.flatMap(({ values }) => Object.keys(values).filter(takesEffect)))) {
    const unset = formatConfigValue(findConfig(serverConfigs, name)!.default);
    const setting = nodes.filter(({ values }) => name in values);
    // Files often give the controller's configs to the controllers alone, and the brokers' to the brokers alone.
    const deciding = isDecidedByController(name) && controllers.some((node) => name in node.values) ? setting : brokers;
    const valueOn = ({ values }: KafkaService): string => (values[name] ?? unset).trim().toLowerCase();
    const other = deciding.find((node) => valueOn(node) !== valueOn(deciding[0]!));
    const withoutPrefix = setting.find(({ unprefixed }) => unprefixed.includes(name));
    if (other) doubts[name] = `The services ${deciding[0]!.name} and ${other.name} differ on ${name}.`;
    if (withoutPrefix)
      doubts[name] =
        `Bitnami's image may ignore KAFKA_${variableOf(name)} in the service ${withoutPrefix.name}, as it lacks CFG_.`;
  }
  return doubts;
}

export function readCompose(path: string, services: unknown): ServerFile {
  const shell = shellVariables(path);
  const all = Object.entries(Object(services) as Record<string, unknown>).map(([name, given]): KafkaService => {
    const service: ComposeService = Object(given);
    const image = interpolate(String(service.image ?? ""), shell);
    const { variables, missingFile } = environmentOf(service, path, shell);
    return { name, service: { ...service, image }, missingFile, ...configsOf(image, variables) };
  });
  const nodes = findNodes(all);
  const controllers = nodes.filter(({ values }) => values["process.roles"]?.trim() === "controller");
  const brokers = nodes.filter((node) => !controllers.includes(node));
  if (brokers.length === 0) {
    throw new BadInputError(
      `No service in ${path} is a Kafka broker with KAFKA_* variables. Give the file that has one.`,
    );
  }
  for (const node of nodes) checkHasNoOtherConfigs(path, node);
  const ofControllers = controllers.map(({ values }) => filterSettings(values, isDecidedByController));
  return {
    values: Object.assign({}, ...ofControllers, ...brokers.map(({ values }) => values)),
    placeOf: (name) => `${path}: ${nodes.findLast(({ values }) => name in values)!.name}: `,
    looksLikeName: (name) => /^[\w.-]+$/.test(name),
    isReadByKafka: true,
    doubts: doubtsOf(brokers, controllers),
    notes: [`Read from ${path}: the KAFKA_* variables of ${nodes.map(({ name }) => JSON.stringify(name)).join(", ")}.`],
  };
}
