// What to tell a user whose app gives no outputs.
import { counted, type ClusterEvent } from "@tidemark/metadata";
import { destinationsOf, PRINTED_LINES } from "../language/app-spec.ts";
import type { AppHistory } from "./app-history.ts";

/** Names the login that an event shows a client trying. tidemark's brokers have none. */
export function loginIn(event: ClusterEvent): "SASL" | "TLS" | undefined {
  if (event.kind === "feature-refused" && event.feature === "SASL") return "SASL";
  return event.kind === "connection-closed" && event.problem.includes("speaks TLS") ? "TLS" : undefined;
}

export const describeLogin = (name: string, login: string): string =>
  `${name} speaks ${login}, which tidemark's brokers do not. Let it connect without TLS and SASL here: security.protocol=PLAINTEXT.`;

export const ON_STDERR =
  "prints the inputs' tokens to standard error, and only standard output is judged. Print them there without buffering, or add 2>&1 to the command";

/** The end of a sentence on what to look for, if a destination has had no output yet. `strays` hold no token. */
export function describeSilence({ spec, inputs, commits }: AppHistory, strays: ReadonlyMap<string, number>): string {
  const [places, destinations] = [new Set(inputs.flatMap(({ outputs }) => [...outputs.keys()])), destinationsOf(spec)];
  const silent = destinations.find((destination) => !places.has(destination));
  if (silent === undefined) return "";
  const [where, noun] = silent === PRINTED_LINES ? ["standard output", "line"] : [silent, "record"];
  if (strays.get(silent)) {
    return `: it wrote ${counted(strays.get(silent)!, noun)} to ${where}, and none holds an input's token. An output must keep what {id} became`;
  }
  const others = [...places].filter((place) => !destinations.includes(place));
  if (others.length > 0) return `: it has written nothing to ${where}, and its outputs went to ${others.join(", ")}`;
  const guess = commits.length > 0 ? "though it has committed" : "and has not committed";
  const more = silent === PRINTED_LINES ? ", or buffer its output" : "";
  return `: it has written nothing to ${where}, ${guess}. It may hang, or reject the value${more}`;
}
