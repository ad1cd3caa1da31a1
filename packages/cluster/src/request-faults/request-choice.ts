import { nearest } from "@tidemark/metadata";
import { ErrorCode, topicNameProblem } from "@tidemark/protocol";
import { BadInputError, type RequestFault } from "@tidemark/runtime";
import { CLIENT_REQUESTS, REQUEST_NAMES } from "./client-requests.ts";

/** Which requests `hold` and `fail` touch. */
export interface RequestChoice {
  /** Kafka's name for the request, such as "Produce" or "OffsetCommit". */
  readonly request: string | readonly string[];
  /** The fault touches only requests that name this topic. */
  readonly topic?: string | undefined;
  readonly broker?: number | undefined;
  /** The fault touches only this many requests, counted over all brokers. */
  readonly times?: number | undefined;
  /** The fault touches only a Produce whose records hold this text, or one of these texts, in any letter case. */
  readonly containing?: string | readonly string[] | undefined;
  /** This many requests pass before the fault touches one. It needs `times`. */
  readonly after?: number | undefined;
  /** In a drill, this is "producer" for all of the drill's own clients, or the name of one of its producers. */
  readonly from?: string | undefined;
}

export interface RequestFailure extends RequestChoice {
  /** Kafka's name for the error, such as "NOT_COORDINATOR". */
  readonly error: string;
  /** The broker carries the request out all the same, as happens to a write that is appended and then times out. */
  readonly carriedOut?: boolean | undefined;
  /** Of a write to several partitions, only the first is refused. */
  readonly onePartition?: boolean | undefined;
}

const KEYS = ["request", "topic", "broker", "times", "after", "containing", "from"];
export const ERROR_NAMES = Object.keys(ErrorCode).filter((name) => name !== "NONE");

const shown = (given: unknown): string => JSON.stringify(given).slice(0, 42);

function oneOf(what: string, given: unknown, names: readonly string[]): string {
  const text = typeof given === "string" ? given.trim() : "";
  const name = names.find((known) => known.toLowerCase() === text.toLowerCase());
  if (name !== undefined) return name;
  throw new BadInputError(`Unknown ${what} ${shown(given)}. Did you mean "${nearest(text, names)}"?`);
}

/** Reads what `hold` or `fail` was given. A name alone stands for `{ request }`. */
export function parseRequestChoice(
  kind: "requests" | "failure",
  given: unknown,
  parseBroker: (given: unknown) => number,
): RequestChoice | RequestFailure {
  const isMap = given instanceof Object && !Array.isArray(given);
  const written = (isMap ? given : { request: given }) as Record<string, unknown>;
  const keys = kind === "failure" ? [...KEYS, "error", "carriedOut", "onePartition"] : KEYS;
  const odd = Object.keys(written).find((key) => !keys.includes(key));
  if (odd !== undefined) throw new BadInputError(`Unknown key ${shown(odd)}. Choose from ${keys.join(", ")}.`);
  const { topic, broker, times, after, containing, from, error, carriedOut, onePartition } = written;
  const request = [written.request ?? []].flat().map((name) => oneOf("request", name, REQUEST_NAMES));
  if (request.length === 0) throw new BadInputError(`Name a request. Choose from ${REQUEST_NAMES.join(", ")}.`);
  for (const [name, count] of Object.entries({ times, after })) {
    if (count === undefined || (Number.isSafeInteger(count) && (count as number) > 0)) continue;
    throw new BadInputError(`${name} cannot be ${shown(count)}. It must be a whole number, at least 1.`);
  }
  const isText = [containing].flat().every((text) => typeof text === "string");
  if (containing !== undefined && !(isText && request.join() === "Produce")) {
    throw new BadInputError("containing takes a text, and looks into Produce requests. Name no other request.");
  }
  if (after !== undefined && times === undefined) throw new BadInputError("after needs times. Give both.");
  if (from !== undefined && typeof from !== "string") throw new BadInputError("from must name a drill's producer.");
  if (topic !== undefined) {
    const problem = typeof topic === "string" ? topicNameProblem(topic) : `${shown(topic)} is not a topic's name.`;
    const topicless = request.find((name) => !CLIENT_REQUESTS.get(name)!.topics);
    if (problem ?? topicless) throw new BadInputError(problem ?? `${topicless} names no topic. Leave topic out.`);
  }
  const choice = {
    request,
    topic,
    times,
    after,
    containing,
    from,
    broker: broker === undefined ? undefined : parseBroker(broker),
  };
  if (kind === "requests") return choice as RequestChoice;
  if (error === undefined) throw new BadInputError("fail needs an error, such as NOT_COORDINATOR.");
  if ([carriedOut, onePartition].some((flag) => typeof (flag ?? false) !== "boolean")) {
    throw new BadInputError("carriedOut and onePartition must be true or false.");
  }
  if (onePartition && (carriedOut || request.join() !== "Produce")) {
    throw new BadInputError(
      "onePartition refuses a part of a Produce request. Name no other request, and leave out carriedOut.",
    );
  }
  return { ...choice, error: oneOf("error", error, ERROR_NAMES), carriedOut, onePartition } as RequestFailure;
}

/** Adds a fault's `times`, `after` and `containing` to `what`, a phrase such as "Produce requests for orders". */
export function describeChoice(
  { times, after, containing }: Pick<RequestChoice, "times" | "after" | "containing">,
  what: string,
  where = "",
): string {
  const texts = [containing ?? []].flat().map((text) => JSON.stringify(text));
  return [
    after !== undefined && `once ${after} ${after === 1 ? "has" : "have"} passed,`,
    times !== undefined && `the next${times === 1 ? "" : ` ${times}`}`,
    what,
    texts.length > 0 && `with ${texts.join(" or ")}${where}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The subject of a sentence, such as "the next 2 Produce requests for orders at broker 1". */
export function describeRequests(choice: RequestChoice): string {
  const { request, topic, broker, times, from } = choice;
  const what = [
    `${[request].flat().join(" or ")} ${times === 1 ? "request" : "requests"}`,
    from !== undefined && from !== "producer" && `of producer ${from}`,
    topic !== undefined && `for ${topic}`,
    broker !== undefined && `at broker ${broker}`,
  ];
  return describeChoice(choice, what.filter(Boolean).join(" "), " in a record");
}

/** The words of the command that causes this fault. */
export function requestCommand({ effect, request, error, topic, broker, times, after, ...more }: RequestFault): string {
  const options = {
    error,
    topic,
    broker,
    times,
    after,
    "carried-out": more.carriedOut,
    "one-partition": more.onePartition,
  };
  const given = Object.entries(options).filter(([, value]) => value);
  return [effect, ...request, ...given.map(([name, value]) => `--${name}${value === true ? "" : ` ${value}`}`)].join(
    " ",
  );
}
