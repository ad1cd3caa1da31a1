// Finds the brokers among a Compose file's services, and turns their KAFKA_* variables into configs.
import { brokerConfigs, controllerConfigs, filterSettings, findConfig, formatConfigValue } from "@tidemark/metadata";
import { serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { environmentOf, interpolate, shellVariables, type Service, type Variables } from "./compose-variables.ts";
import { NODE_CONFIGS, type ServerFile } from "./server-file.ts";

interface KafkaService {
  readonly name: string;
  readonly service: Service;
  readonly values: Settings;
  /** An env_file that is not there. That matters only for a node: other services' often hold secrets. */
  readonly missingFile: string | undefined;
  /** Configs whose variable lacks the prefix that Bitnami's image wants. Its releases differ on which of them count. */
  readonly unprefixed: readonly string[];
}

/** As Kafka's images do it: one underscore is a dot, two are an underscore, and three are a dash. */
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

/** Tools and applications have KAFKA_* variables too. A job that only borrows Confluent's image says "ignored". */
function findNodes(all: readonly KafkaService[]): KafkaService[] {
  const nodes = all.filter(({ values }) => NODE_CONFIGS.some((name) => name in values && values[name] !== "ignored"));
  if (nodes.length > 0) return nodes;
  const named = all.filter(({ service }) => /(^|\/)(cp-)?kafka(-native)?(:|@|$)/.test(String(service.image)));
  return named.length > 0 ? named : all.filter(({ values }) => Object.keys(values).some(acts));
}

/** Each broker has a rack of its own, and a command that runs them all leaves it out. */
const acts = (name: string): boolean =>
  name !== "broker.rack" && !(findConfig(serverConfigs, name) ?? { inert: true }).inert;

/** A controller without a broker's role decides these. For all others the brokers' values count. */
const isControllers = (name: string): boolean =>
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

/** One cluster runs on one set of configs here, so a value on which the nodes differ cannot be taken from the file. */
function doubtsOf(brokers: readonly KafkaService[], controllers: readonly KafkaService[]): Record<string, string> {
  const nodes = [...brokers, ...controllers];
  const doubts: Record<string, string> = {};
  for (const name of new Set(nodes.flatMap(({ values }) => Object.keys(values).filter(acts)))) {
    const unset = formatConfigValue(findConfig(serverConfigs, name)!.default);
    const setting = nodes.filter(({ values }) => name in values);
    // Files often give the controller's configs to the controllers alone, and the brokers' to the brokers alone.
    const deciding = isControllers(name) && controllers.some((node) => name in node.values) ? setting : brokers;
    const valueOn = ({ values }: KafkaService): string => (values[name] ?? unset).trim().toLowerCase();
    const other = deciding.find((node) => valueOn(node) !== valueOn(deciding[0]!));
    const sloppy = setting.find(({ unprefixed }) => unprefixed.includes(name));
    if (other) doubts[name] = `The services ${deciding[0]!.name} and ${other.name} differ on ${name}.`;
    if (sloppy)
      doubts[name] =
        `Bitnami's image may ignore KAFKA_${variableOf(name)} in the service ${sloppy.name}, as it lacks CFG_.`;
  }
  return doubts;
}

export function readCompose(path: string, services: unknown): ServerFile {
  const shell = shellVariables(path);
  const all = Object.entries(Object(services) as Record<string, unknown>).map(([name, given]): KafkaService => {
    const service: Service = Object(given);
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
  const ofControllers = controllers.map(({ values }) => filterSettings(values, isControllers));
  return {
    values: Object.assign({}, ...ofControllers, ...brokers.map(({ values }) => values)),
    placeOf: (name) => `${path}: ${nodes.findLast(({ values }) => name in values)!.name}: `,
    looksLikeName: (name) => /^[\w.-]+$/.test(name),
    isKafkas: true,
    doubts: doubtsOf(brokers, controllers),
    notes: [`Read from ${path}: the KAFKA_* variables of ${nodes.map(({ name }) => JSON.stringify(name)).join(", ")}.`],
  };
}
