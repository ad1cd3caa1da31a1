import { nearest } from "@tidemark/metadata";
import { BadInputError, ExplainedError, NO_FAULTS, type Faults, type LinkEnd, type NodeId } from "@tidemark/runtime";
import { brokerList, nodeInSentence as named } from "@tidemark/wording";
import {
  namesRequests,
  parseArgument,
  type Argument,
  type ArgumentKind,
  type ArgumentTypes,
} from "./action-arguments.ts";
import type { Cluster } from "./cluster.ts";
import { loseDisk } from "./lose-disk.ts";
import { spreadOverRacks, type Racks } from "./racks.ts";
import { describeRequests } from "./request-faults/request-choice.ts";
import { addRequestFault, isHolding, releaseRequests } from "./request-faults/request-faults.ts";

type Values<Kinds extends readonly ArgumentKind[]> = { -readonly [I in keyof Kinds]: ArgumentTypes[Kinds[I]] };

export interface ActionDefinition<Kinds extends readonly ArgumentKind[] = readonly ArgumentKind[]> {
  /** The kind of each argument. */
  readonly takes: Kinds;
  readonly about: string;
  /** The actions that undo this fault, in order. `start` and `resume` take the node that the fault hit. */
  readonly repairedBy: readonly ("start" | "resume" | "heal" | "release")[];
  /** The sentence that tells of the action on the timeline. */
  text(...args: Values<Kinds>): string;
  /** Returns the reason if the action would change nothing. Throws if the action cannot be done now. */
  needless?(cluster: Cluster, ...args: Values<Kinds>): string | undefined;
  run(cluster: Cluster, ...args: Values<Kinds>): Promise<void>;
  /** Does the action to a whole rack. Without this method, `run` is called for each of the rack's brokers. */
  runOnRack?(cluster: Cluster, brokers: readonly number[]): Promise<unknown>;
}

const action = <const Kinds extends readonly ArgumentKind[]>(
  definition: ActionDefinition<Kinds>,
): ActionDefinition<Kinds> => definition;

const joins = (link: readonly LinkEnd[], a: LinkEnd, b: LinkEnd): boolean => link.includes(a) && link.includes(b);

const alreadyDown = (cluster: Cluster, node: NodeId): string | undefined =>
  cluster.state(node) === "down" ? `${named(node)} is already down` : undefined;

function stateOfLiving(cluster: Cluster, node: NodeId): "up" | "paused" {
  const state = cluster.state(node);
  if (state === "down") throw new ExplainedError(`${named(node)} is down. Start it first.`);
  return state;
}

function changeFaults(cluster: Cluster, change: (faults: Faults) => Partial<Faults>): Promise<void> {
  return cluster.setFaults({ ...cluster.faults(), ...change(cluster.faults()) });
}

function cutLinks(cluster: Cluster, from: LinkEnd, others: readonly LinkEnd[]): Promise<void> {
  return changeFaults(cluster, ({ cuts }) => {
    const whole = others.filter((other) => other !== from && !cuts.some((link) => joins(link, from, other)));
    return { cuts: [...cuts, ...whole.map((other) => [from, other] as const)] };
  });
}

/** Everything that can be done to a cluster. The command line, drills, the library and the live view all read it. */
export const ACTIONS = {
  kill: action({
    takes: ["node"],
    about: "Kill a node with SIGKILL",
    repairedBy: ["start"],
    text: (node) => `${named(node)} is killed`,
    needless: alreadyDown,
    run: (cluster, node) => cluster.kill(node),
  }),
  stop: action({
    takes: ["node"],
    about: "Shut a node down in a controlled way",
    repairedBy: ["start"],
    text: (node) => `${named(node)} is shut down`,
    needless: alreadyDown,
    run: (cluster, node) => cluster.stop(node),
  }),
  start: action({
    takes: ["node"],
    about: "Start a dead node again",
    repairedBy: [],
    text: (node) => `${named(node)} is started`,
    needless: (cluster, node) =>
      ({ down: undefined, up: `${named(node)} is already up`, paused: `${named(node)} is only paused; resume it` })[
        cluster.state(node)
      ],
    run: (cluster, node) => cluster.start(node),
  }),
  pause: action({
    takes: ["node"],
    about: "Freeze a node with SIGSTOP, as a long garbage collection would",
    repairedBy: ["resume"],
    text: (node) => `${named(node)} is paused`,
    needless: (cluster, node) =>
      stateOfLiving(cluster, node) === "paused" ? `${named(node)} is already paused` : undefined,
    run: (cluster, node) => cluster.pause(node),
  }),
  resume: action({
    takes: ["node"],
    about: "Let a paused node go on, with SIGCONT",
    repairedBy: [],
    text: (node) => `${named(node)} is resumed`,
    // A resume is never needless, since tidemark cannot see a SIGSTOP that came from another shell.
    needless: (cluster, node) => void stateOfLiving(cluster, node),
    run: (cluster, node) => cluster.resume(node),
  }),
  cut: action({
    takes: ["end", "end"],
    about: "Stall the traffic between two nodes, or between a broker and its clients",
    repairedBy: ["heal"],
    text: (a, b) => `the link between ${named(a)} and ${named(b)} is cut`,
    run: (cluster, a, b) => cutLinks(cluster, a, [b]),
  }),
  isolate: action({
    takes: ["node"],
    about: "Cut a node off from every other node; clients still reach it",
    repairedBy: ["heal"],
    text: (node) => `${named(node)} is cut off from every other node`,
    run: (cluster, node) => cutLinks(cluster, node, [...cluster.brokerIds, "controller"]),
    runOnRack(cluster, brokers) {
      const outside = cluster.brokerIds.filter((id) => !brokers.includes(id));
      return Promise.all(brokers.map((id) => cutLinks(cluster, id, [...outside, "controller"])));
    },
  }),
  delay: action({
    takes: ["end", "end", "ms"],
    about: "Make the traffic on a link late, in each direction",
    repairedBy: ["heal"],
    text: (a, b, ms) => `traffic between ${named(a)} and ${named(b)} is ${ms} ms late`,
    run: (cluster, a, b, ms) =>
      changeFaults(cluster, ({ delays }) => ({
        delays: [...delays.filter(({ between }) => !joins(between, a, b)), { between: [a, b] as const, ms }].filter(
          (delay) => delay.ms > 0,
        ),
      })),
  }),
  "drop-acks": action({
    takes: ["broker"],
    about: "Let a broker handle produce requests, and lose its answers",
    repairedBy: ["heal"],
    text: (broker) => `${named(broker)}'s answers to producers now vanish`,
    run: (cluster, broker) =>
      changeFaults(cluster, ({ droppedAcks }) => ({ droppedAcks: [...new Set([...droppedAcks, broker])] })),
  }),
  "slow-disk": action({
    takes: ["broker", "ms"],
    about: "Make a broker's appends late, while its heartbeats go on",
    repairedBy: ["heal"],
    text: (broker, ms) => `${named(broker)}'s disk takes ${ms} ms for each append`,
    run: (cluster, broker, ms) =>
      changeFaults(cluster, ({ slowDisks }) => ({
        slowDisks: [...slowDisks.filter((disk) => disk.broker !== broker), { broker, ms }].filter(
          (disk) => disk.ms > 0,
        ),
      })),
  }),
  "fill-disk": action({
    takes: ["broker"],
    about: "Make a broker's writes fail with ENOSPC",
    // The broker halts at its next write, and room on its disk does not bring it back.
    repairedBy: ["heal", "start"],
    text: (broker) => `${named(broker)}'s disk is full`,
    run: (cluster, broker) =>
      changeFaults(cluster, ({ fullDisks }) => ({ fullDisks: [...new Set([...fullDisks, broker])] })),
  }),
  "power-off": action({
    takes: ["broker"],
    about: "Kill a broker, and lose what it had not flushed",
    repairedBy: ["start"],
    text: (broker) => `${named(broker)} loses power, and with it what was not flushed`,
    run: (cluster, broker) => loseDisk(cluster, broker, "power-cut"),
  }),
  "wipe-disk": action({
    takes: ["broker"],
    about: "Kill a broker, and lose its whole disk",
    repairedBy: ["start"],
    text: (broker) => `${named(broker)} dies, and its disk is wiped`,
    run: (cluster, broker) => loseDisk(cluster, broker, "disk-wiped"),
  }),
  hold: action({
    takes: ["requests"],
    about: "Keep some of the clients' requests waiting in front of the brokers",
    repairedBy: ["release"],
    text: (choice) => `${describeRequests(choice)} will be held`,
    run: (cluster, choice) => addRequestFault(cluster, "hold", choice),
  }),
  release: action({
    takes: [],
    about: "Deliver the requests that are held, and end the holds",
    repairedBy: [],
    text: () => "the held requests are released",
    needless: (cluster) => (isHolding(cluster) ? undefined : "nothing is held"),
    run: releaseRequests,
  }),
  fail: action({
    takes: ["failure"],
    about: "Answer some of the clients' requests with an error",
    repairedBy: ["heal"],
    text: (choice) =>
      `${describeRequests(choice)} will be ${choice.carriedOut ? "carried out, and " : ""}answered with ${choice.error}${choice.onePartition ? " for one partition" : ""}`,
    run: (cluster, choice) => addRequestFault(cluster, "fail", choice),
  }),
  heal: action({
    takes: [],
    about: "End every link, disk and request fault, and discard the requests that are held",
    repairedBy: [],
    text: () => "every link and disk is healed",
    run: (cluster) =>
      cluster.setFaults({
        ...NO_FAULTS,
        requests: cluster.faults().requests.filter(({ effect }) => effect === "watch"),
      }),
  }),
};

export type ActionName = keyof typeof ACTIONS;
type OrRack<Kinds extends readonly ArgumentKind[]> = {
  -readonly [I in keyof Kinds]:
    ArgumentTypes[Kinds[I]] | (Kinds[I] extends "node" | "broker" | "end" ? string & {} : never);
};
export type ActionArguments<Name extends ActionName> = OrRack<(typeof ACTIONS)[Name]["takes"]>;
export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

/** An action whose arguments have been checked. */
export interface Action {
  readonly name: ActionName;
  readonly args: readonly Argument[];
}

export const isActionName = (name: string): name is ActionName => Object.hasOwn(ACTIONS, name);

/** Names for an action's arguments, such as ["a", "b", "ms"]. */
export function argumentNames(name: ActionName): string[] {
  return ACTIONS[name].takes.map((kind, index) =>
    kind === "end" ? "ab"[index]! : namesRequests(kind) ? "request" : kind,
  );
}

const isLink = ([a, b]: readonly unknown[]): boolean => a !== b && (typeof a === "number" || typeof b === "number");

/** Checks an action without a running cluster. Throws a `BadInputError`. */
export function parseAction(
  name: string,
  given: readonly unknown[],
  brokerIds: readonly number[],
  racks: Racks = {},
): Action {
  if (!isActionName(name)) {
    const hint = `Did you mean "${nearest(name, ACTION_NAMES)}"?`;
    throw new BadInputError(`Unknown action ${JSON.stringify(name.slice(0, 40))}. ${hint}`);
  }
  const { takes }: ActionDefinition = ACTIONS[name];
  if (given.length !== takes.length) {
    const usage = [name, ...argumentNames(name).map((word) => word.toUpperCase())].join(" ");
    throw new BadInputError(`Wrong number of arguments for ${name}: got ${given.length}. Write "${usage}".`);
  }
  const args = takes.map((kind, index) => parseArgument(kind, given[index], brokerIds, Object.keys(racks)));
  const ends = args.filter((_, index) => takes[index] === "end") as (number | string)[];
  if (ends.length > 0 && (ends[0] === ends[1] || !spreadOverRacks(ends, racks).some(isLink))) {
    throw new BadInputError(
      `There is no link from ${ends.join(" to ")}. Name two different ends, one of them a broker.`,
    );
  }
  return { name, args };
}

/**
 * Lists the calls that an action needs: one, or one for each broker of a rack that it names. A call that would change
 * nothing is left out, and its reason goes into `needless`.
 */
function usesOf(cluster: Cluster, { name, args }: Action): { uses: Values<ArgumentKind[]>[]; needless: string[] } {
  const definition: ActionDefinition = ACTIONS[name];
  const all = spreadOverRacks(args, cluster.racks) as Values<ArgumentKind[]>[];
  const possible = definition.takes[0] === "end" ? all.filter(isLink) : all;
  // Pausing or resuming a dead broker is an error, but one dead broker must not spare the rest of its rack.
  const living = possible.filter(
    ([node]) => !["pause", "resume"].includes(name) || cluster.state(node as NodeId) !== "down",
  );
  const chosen = living.length > 0 ? living : possible;
  const reasons = chosen.map((use) => definition.needless?.(cluster, ...use));
  return {
    uses: chosen.filter((_, index) => reasons[index] === undefined),
    needless: reasons.flatMap((one) => one ?? []),
  };
}

/** Checks an action, puts it on the timeline and does it. Resolves with a sentence that says what was done. */
export async function runAction(cluster: Cluster, name: string, given: readonly unknown[] = []): Promise<string> {
  const checked = parseAction(name, given, cluster.brokerIds, cluster.racks);
  const definition: ActionDefinition = ACTIONS[checked.name];
  const { uses, needless } = usesOf(cluster, checked);
  if (uses.length === 0) return needless.join("; ");
  const isTarget = (arg: unknown, index: number): arg is LinkEnd =>
    typeof arg !== "object" && definition.takes[index] !== "ms";
  const targets = [...new Set(uses.flatMap((use) => use.filter(isTarget)))];
  const isOnRack =
    definition.takes[0] !== "end" &&
    Object.hasOwn(cluster.racks, typeof checked.args[0] === "string" ? checked.args[0] : "");
  const discards = name === "heal" && isHolding(cluster) ? ", and the held requests are discarded" : "";
  const which = isOnRack ? ` (${brokerList(targets as number[])})` : "";
  const text = definition.text(...(checked.args as Values<ArgumentKind[]>)) + which + discards;
  cluster.report({ kind: "action", action: name, targets, text, node: "lab", time: cluster.env.clock.now() });
  // All calls begin in one turn of the event loop, so that no broker of a rack outlives another for long enough to act.
  if (isOnRack && definition.runOnRack) await definition.runOnRack(cluster, targets as number[]);
  else await Promise.all(uses.map((use) => definition.run(cluster, ...use)));
  return text;
}
