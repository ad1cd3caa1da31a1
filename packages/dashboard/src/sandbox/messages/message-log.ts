import { DRILL_MEMBER_PREFIX, drillProducerClientId } from "@tidemark/cluster";
import type { ClusterEvent, MetadataImage, TraceEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import type { WireListener, WireMessage } from "@tidemark/simulator";
import type { Message } from "../../model.ts";
import { effectOfEvent, effectOfTrace, handlerOf } from "./effects.ts";
import { readMessage, type Contents } from "./read-message.ts";

/** The log keeps this many routine messages and as many others, so that heartbeats cannot push a write out. */
const KEPT = 150;
const MAX_FIELDS = 24;
const MAX_EFFECTS = 12;
const MAX_TRAVELLING = 60;
const SHORT_NAMES: Record<string, string> = {
  "fetch-metadata": "changes",
  "alter-partition": "ISR",
  "register-broker": "register",
  ConsumerGroupHeartbeat: "Heartbeat",
};

interface LoggedMessage {
  message: Message;
  isRoutine: boolean;
  partitions: readonly string[];
}

/** Which messages someone wants to see. */
export interface MessageFilter {
  /** Also shows heartbeats, handshakes, fetches that bring no news, and messages about other partitions. */
  readonly showsRoutine: boolean;
  readonly partition: string | undefined;
}

function clientOf({ clientId = "", from, to }: WireMessage): Message["client"] {
  if (from !== "clients" && to !== "clients") return undefined;
  const prefixes = [
    ["producer", drillProducerClientId("")],
    ["member", DRILL_MEMBER_PREFIX],
  ] as const;
  const [kind, prefix] = prefixes.find(([, start]) => clientId.startsWith(start)) ?? (["admin", clientId] as const);
  return { kind, name: clientId.slice(prefix.length) };
}

const passes = ({ isRoutine, partitions }: LoggedMessage, { showsRoutine, partition }: MessageFilter): boolean =>
  showsRoutine || (!isRoutine && (partitions.length === 0 || partitions.includes(partition!)));

/** The messages on their way, and the latest that have ended, each with the events that it caused. */
export class MessageLog implements WireListener {
  /** Called for each message that has arrived, once its effects are known. */
  onArrival: ((passes: (filter: MessageFilter) => boolean) => void) | undefined;
  private readonly travelling = new Map<WireMessage, LoggedMessage>();
  private readonly ended = { news: [] as LoggedMessage[], routine: [] as LoggedMessage[] };
  /** What each connection last said of each partition, in each direction. A message that repeats it is routine. */
  private readonly lastSaid = new WeakMap<object, Map<string, string | undefined>>();
  /** The message that its receiver is handling in this step of the simulation. */
  private handled: LoggedMessage | undefined;
  private count = 0;

  constructor(private readonly source: { now(): number; image(): MetadataImage }) {}

  sent(wire: WireMessage): void {
    const { name, from, to, request } = wire;
    const contents = readMessage(wire, this.source.image());
    const message: Message = {
      id: this.count++,
      name,
      isAnswer: request !== undefined,
      from,
      to,
      client: clientOf(wire),
      ...shown(name, contents),
      fate: "travelling",
      effects: [],
      file: request ? undefined : handlerOf(name),
    };
    const isRoutine = contents.isRoutine ?? !this.hasNews(wire, contents);
    this.travelling.set(wire, { message, isRoutine, partitions: contents.partitions?.map(([one]) => one) ?? [] });
  }

  arrived(wire: WireMessage): void {
    this.endStep();
    const entry = (this.handled = this.end(wire, "arrived"));
    if (!wire.request || !wire.connection) return;
    // The gate in front of a broker may have put an error in the answer's place.
    const contents = readMessage(wire, this.source.image());
    const now = shown(wire.name, contents);
    if (now.label !== entry.message.label) entry.isRoutine = false;
    entry.message = { ...entry.message, ...now };
  }

  dropped(wire: WireMessage): void {
    this.keep(this.end(wire, "dropped"));
  }

  traced(broker: number, event: TraceEvent): void {
    const { handled } = this;
    if (handled?.message.to !== broker) return;
    const isOwn = handled.partitions.length === 1 && handled.partitions[0] === partitionName(event);
    this.addEffect(handled, () => effectOfTrace(broker, event, !isOwn));
  }

  hear(event: ClusterEvent): void {
    if (this.handled?.message.to === event.node) this.addEffect(this.handled, () => effectOfEvent(event));
  }

  /** Call this after each step of the simulation, so that later events are not taken for the last message's effects. */
  readonly endStep = (): void => {
    const { handled } = this;
    if (handled === undefined) return;
    this.handled = undefined;
    this.keep(handled);
    this.onArrival?.((filter) => passes(handled, filter));
  };

  /** Forgets the messages that have ended. */
  clear(): void {
    this.ended.news.length = this.ended.routine.length = 0;
  }

  onTheirWay(filter: MessageFilter): Message[] {
    const entries = [...this.travelling.values()].filter((entry) => passes(entry, filter));
    return entries.slice(0, MAX_TRAVELLING).map(({ message }) => message);
  }

  /** The latest messages that have arrived or been dropped, oldest first. */
  latest(filter: MessageFilter, limit: number): Message[] {
    return [...this.ended.news, ...this.ended.routine]
      .filter((entry) => passes(entry, filter))
      .map(({ message }) => message)
      .sort((a, b) => a.endedAt! - b.endedAt!)
      .slice(-limit);
  }

  private hasNews({ connection, request }: WireMessage, { partitions }: Contents): boolean {
    if (partitions === undefined || connection === undefined) return true;
    const said = this.lastSaid.get(connection) ?? new Map<string, string | undefined>();
    this.lastSaid.set(connection, said);
    const news = partitions.filter(([name, says]) => {
      const key = `${request ? "answer" : "request"} ${name}`;
      const isNew = says === undefined || said.get(key) !== says;
      said.set(key, says);
      return isNew;
    });
    return news.length > 0;
  }

  private addEffect(entry: LoggedMessage, effect: () => Message["effects"][number]): void {
    const { effects } = entry.message;
    if (effects.length < MAX_EFFECTS) entry.message = { ...entry.message, effects: [...effects, effect()] };
    entry.isRoutine = false;
  }

  private end(wire: WireMessage, fate: Message["fate"]): LoggedMessage {
    const entry = this.travelling.get(wire)!;
    this.travelling.delete(wire);
    entry.message = { ...entry.message, fate, endedAt: this.source.now() };
    return entry;
  }

  private keep(entry: LoggedMessage): void {
    const list = entry.isRoutine ? this.ended.routine : this.ended.news;
    if (list.push(entry) > KEPT) list.shift();
  }
}

function shown(name: string, { gist, fields }: Contents): Pick<Message, "label" | "fields"> {
  return {
    label: [SHORT_NAMES[name] ?? name, gist].filter(Boolean).join(" "),
    fields: fields
      .filter((field) => !!field)
      .slice(0, MAX_FIELDS)
      .map(([field, value]) => [field, String(value)]),
  };
}
