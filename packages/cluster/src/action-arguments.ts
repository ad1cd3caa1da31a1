import { BadInputError, type LinkEnd, type NodeId } from "@tidemark/runtime";
import { parseRequestChoice, type RequestChoice, type RequestFailure } from "./request-faults/request-choice.ts";

const MAX_DELAY_MS = 3_600_000;

export interface ArgumentTypes {
  node: NodeId;
  broker: number;
  /** One end of a link. */
  end: LinkEnd;
  ms: number;
  requests: RequestChoice;
  failure: RequestFailure;
}

export type ArgumentKind = keyof ArgumentTypes;
/** A checked argument. A text of no other type is a rack's name, which may stand wherever a broker's id may. */
export type Argument = ArgumentTypes[ArgumentKind] | (string & {});

export const namesRequests = (kind: ArgumentKind | undefined): kind is "requests" | "failure" =>
  kind === "requests" || kind === "failure";

const WORDS = { node: ["controller"], broker: [], end: ["controller", "clients"] } as const;

/** Reads an argument as a command line, a drill file or a program gives it. */
export function parseArgument(
  kind: ArgumentKind,
  given: unknown,
  brokerIds: readonly number[],
  racks: readonly string[] = [],
): Argument {
  if (namesRequests(kind)) {
    return parseRequestChoice(kind, given, (broker) => parseArgument("broker", broker, brokerIds) as number);
  }
  const text = typeof given === "string" ? given.trim().toLowerCase() : JSON.stringify(given ?? null);
  const shown = JSON.stringify(text.slice(0, 40));
  if (kind === "ms") {
    if (/^\d+$/.test(text) && Number(text) <= MAX_DELAY_MS) return Number(text);
    throw new BadInputError(`${shown} is not a delay. Give whole milliseconds from 0 to ${MAX_DELAY_MS}.`);
  }
  const choices = [...brokerIds, ...WORDS[kind], ...racks];
  const choice = choices.find((one) => String(one).toLowerCase() === text);
  if (choice !== undefined) return choice;
  const what = kind === "broker" ? "broker" : "node";
  throw new BadInputError(`${shown} is not a ${what} of this cluster. Choose from ${choices.join(", ")}.`);
}
