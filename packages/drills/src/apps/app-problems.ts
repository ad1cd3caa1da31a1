// The messages for a user whose app cannot be judged, most often because it gives no outputs.
import { MIXED_GROUPS, type ClusterEvent } from "@tidemark/metadata";
import type { Destination } from "../destinations/destination.ts";
import { destinationsOf, kindOfDestination } from "../language/app-spec.ts";
import { expectedCount, expectedOutputsOf, type AppHistory } from "./verdict/app-history.ts";

/** If an event shows that a client tried to use SASL or TLS, this says which. tidemark's brokers have neither. */
export function loginIn(event: ClusterEvent): "SASL" | "TLS" | undefined {
  if (event.kind === "feature-refused" && event.feature === "SASL") return "SASL";
  return event.kind === "connection-closed" && event.problem.includes("speaks TLS") ? "TLS" : undefined;
}

export const describeLogin = (name: string, login: string): string =>
  `${name} speaks ${login}, which tidemark's brokers do not. Let it connect without TLS and SASL here: security.protocol=PLAINTEXT.`;

export const isMixing = (event: ClusterEvent): boolean =>
  event.kind === "feature-refused" && event.feature === MIXED_GROUPS;

export const describeMixing = (name: string): string =>
  `${name} has members of both group protocols in one group, which tidemark's brokers refuse. Give them all the same group.protocol.`;

export const RESET_HINT =
  "Offsets begin at 0 in every drill. If the service remembers offsets outside Kafka, give it a command that clears them: --reset, or reset in a drill";

export const ON_STDERR =
  "prints the inputs' tokens to standard error, and only standard output is judged. Print them there without buffering, or add 2>&1 to the command";

/** If a destination has had no output yet, this returns a hint at the reason, worded as the end of a sentence. */
export function describeSilence(
  { spec, inputs, commits }: AppHistory,
  byName: ReadonlyMap<string, Destination>,
): string {
  const [used, destinations] = [new Set(inputs.flatMap(({ outputs }) => [...outputs.keys()])), destinationsOf(spec)];
  const silent = destinations.find((destination) => !used.has(destination));
  if (silent === undefined) return "";
  const [kind, silenceHint] = [kindOfDestination(silent), byName.get(silent)?.silenceHint];
  const hint = kind === "store" ? `. ${RESET_HINT}` : "";
  if (silenceHint) return `: ${silenceHint}${commits.length > 0 ? hint : ""}`;
  const [nothing, more] = {
    topic: [`it has written nothing to ${silent}`, ""],
    lines: ["it has written nothing to standard output", ", or buffer its output"],
    store: ["the outputs command prints nothing", ", or write to another table"],
    api: [`it has made no ${silent}`, ", or take the API's URL from somewhere other than that variable"],
  }[kind];
  const others = [...used].filter((destination) => !destinations.includes(destination));
  if (others.length > 0) return `: ${nothing}, and its outputs went to ${others.join(", ")}`;
  const guess = commits.length > 0 ? "though the app has committed" : "and the app has not committed";
  return `: ${nothing}, ${guess}. It may hang, or reject the value${more}${hint}`;
}

/** Reports an output for a kind of input that should give none, since that kind's expected count is then unreliable. */
export function describeStrayKind(name: string, history: AppHistory): string | undefined {
  for (const [destination, count] of expectedOutputsOf(history)) {
    const input = history.inputs.find((one) => expectedCount(count, one) === 0 && one.outputs.has(destination));
    if (input) {
      return `${name} gave an output in ${destination} for a record with value number ${input.kind + 1}, though that value should give none there. Choose values that the app always treats the same way.`;
    }
  }
  return undefined;
}
