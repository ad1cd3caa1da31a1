import type { LinkEnd } from "@tidemark/runtime";
import { textWidth, type Box, type Point } from "./shapes.ts";

export type Link = readonly [LinkEnd, LinkEnd];

/** The height of a line of troubles, and of a rack's name. */
export const LINE = 12;
/** The room between two brokers, for the handle of their link. */
const GAP = 22;
const RACK_MARGIN = 3;
/** A node's box is wide enough for "★ Broker 20". */
const NODE_WIDTH = 80;

export interface MapContents {
  /** The brokers in their order on the map, with those of each rack side by side. */
  readonly brokers: readonly number[];
  readonly racks: readonly { readonly name: string; readonly brokers: readonly number[] }[];
  readonly troubles: ReadonlyMap<LinkEnd, readonly string[]>;
  /** A map with messages needs longer links. */
  readonly hasMessages: boolean;
}

const heightFor = (lines: number): number => Math.max(32, 20 + lines * LINE);

/** Where things lie on the map. Nothing is ever scaled down: brokers that do not fit in a row stand in a column. */
export abstract class MapLayout {
  abstract readonly width: number;
  abstract readonly height: number;

  constructor(
    readonly contents: MapContents,
    protected readonly brokerWidth: number,
  ) {}

  protected abstract middle(end: LinkEnd): Point;

  /** The link as an SVG path, from its first end to its second. */
  abstract path(link: Link): string;

  /** A line that all the links of the controller, or of the clients, join. */
  abstract rail(end: "controller" | "clients"): string | undefined;

  /** All of a node's troubles, on as many lines as they need. */
  lines(end: LinkEnd): string[] {
    const lines: string[] = [];
    for (const trouble of this.contents.troubles.get(end) ?? []) {
      const joined = `${lines.at(-1)}, ${trouble}`;
      if (lines.length > 0 && textWidth(joined) <= this.brokerWidth - 6) lines[lines.length - 1] = joined;
      else lines.push(trouble);
    }
    return lines;
  }

  box(end: LinkEnd): Box {
    const width = typeof end === "number" ? this.brokerWidth : NODE_WIDTH;
    return { middle: this.middle(end), width, height: end === "clients" ? 24 : heightFor(this.lines(end).length) };
  }

  /** The frame around a rack's brokers, and the place for its name at the top of that. */
  rack(brokers: readonly number[]): { frame: Box; label: Box } {
    const boxes = brokers.map((id) => this.box(id));
    const [left, right] = [boxes[0]!.middle[0], boxes.at(-1)!.middle[0]];
    const top = Math.min(...boxes.map(({ middle, height }) => middle[1] - height / 2)) - LINE - 2 * RACK_MARGIN;
    const bottom = Math.max(...boxes.map(({ middle, height }) => middle[1] + height / 2)) + RACK_MARGIN;
    const [x, width] = [(left + right) / 2, right - left + this.brokerWidth];
    return {
      frame: { middle: [x, (top + bottom) / 2], width: width + 2 * RACK_MARGIN, height: bottom - top },
      label: { middle: [x, top + RACK_MARGIN + LINE / 2], width: width - 4, height: LINE },
    };
  }

  links(): Link[] {
    const { brokers } = this.contents;
    return brokers.flatMap((id, index): Link[] => [
      [id, "controller"],
      [id, "clients"],
      ...brokers.slice(index + 1).map((other) => [id, other] as const),
    ]);
  }

  /** How many other brokers lie between the link's ends. */
  leaps([from, to]: Link): number {
    if (typeof from !== "number" || typeof to !== "number") return 0;
    return Math.abs(this.contents.brokers.indexOf(to) - this.contents.brokers.indexOf(from)) - 1;
  }
}

/** The controller above, the clients below, and the brokers in a row between them. */
class RowLayout extends MapLayout {
  readonly width: number;
  readonly height: number;

  static fits({ brokers }: MapContents, room: number): boolean {
    return brokers.length * (NODE_WIDTH + GAP) - GAP + 2 * RACK_MARGIN <= room;
  }

  constructor(contents: MapContents, room: number) {
    super(contents, NODE_WIDTH);
    const { brokers, racks, hasMessages } = contents;
    // There is always room for two lines, so that the page does not move when a broker is killed and then fenced.
    const tallest = heightFor(Math.max(2, ...brokers.map((id) => this.lines(id).length)));
    this.width = Math.min(room, Math.max(3, brokers.length) * (hasMessages ? 178 : 124));
    this.height = tallest + (hasMessages || brokers.length > 3 ? 216 : 150) + (racks.length > 0 ? 2 * LINE : 0);
  }

  protected middle(end: LinkEnd): Point {
    const { width, height } = this;
    const { brokers } = this.contents;
    if (typeof end !== "number") return [width / 2, end === "controller" ? 18 : height - 14];
    const spacing = (width - NODE_WIDTH - 2 * RACK_MARGIN) / Math.max(1, brokers.length - 1);
    return [width / 2 + (brokers.indexOf(end) - (brokers.length - 1) / 2) * spacing, height / 2];
  }

  path(link: Link): string {
    const [from, to, leaps] = [this.middle(link[0]), this.middle(link[1]), this.leaps(link)];
    const sag = leaps === 0 ? 0 : this.height * (0.3 + (0.2 * leaps) / this.contents.brokers.length);
    return `M${from.join()} Q${(from[0] + to[0]) / 2},${(from[1] + to[1]) / 2 + sag} ${to.join()}`;
  }

  rail(): undefined {
    return undefined;
  }
}

const RAIL_INSET = 8;

/** The brokers in a column, between the controller's rail on the left and the clients' rail on the right. */
class ColumnLayout extends MapLayout {
  readonly width: number;
  readonly height: number;
  private readonly ys = new Map<number, number>();

  constructor(contents: MapContents, room: number) {
    super(contents, 92);
    this.width = Math.min(room, 460);
    let y = 20;
    for (const id of contents.brokers) {
      const height = heightFor(this.lines(id).length);
      y += GAP + (contents.racks.some(({ brokers }) => brokers[0] === id) ? LINE + 3 * RACK_MARGIN : 0);
      this.ys.set(id, y + height / 2);
      y += height;
    }
    this.height = y + (contents.hasMessages ? GAP : 2 * RACK_MARGIN);
  }

  protected middle(end: LinkEnd): Point {
    if (typeof end === "number") return [this.width / 2, this.ys.get(end)!];
    return [end === "controller" ? NODE_WIDTH / 2 + 1 : this.width - NODE_WIDTH / 2 - 1, 18];
  }

  private railAt(end: LinkEnd): number {
    return end === "controller" ? RAIL_INSET : this.width - RAIL_INSET;
  }

  path(link: Link): string {
    const [from, to] = link;
    const side = (this.width - this.brokerWidth) / 2;
    if (typeof from !== "number" || typeof to !== "number") {
      const y = this.middle(typeof from === "number" ? from : to)[1];
      const atBroker = link.includes("controller") ? side : this.width - side;
      const [start, end] = link.map((one) => (typeof one === "number" ? atBroker : this.railAt(one)));
      return `M${start},${y} H${end}`;
    }
    const [start, end, leaps] = [this.middle(from)[1], this.middle(to)[1], this.leaps(link)];
    if (leaps === 0) return `M${this.width / 2},${start} V${end}`;
    // The more brokers a link passes, the wider it curves. Odd numbers curve to the left, and even ones to the right.
    const bow = 20 + (side - 20) * Math.sqrt(leaps / this.contents.brokers.length);
    const [x, bend] = leaps % 2 === 1 ? [side, side - bow] : [this.width - side, this.width - side + bow];
    return `M${x},${start} C${bend},${start} ${bend},${end} ${x},${end}`;
  }

  rail(end: "controller" | "clients"): string {
    return `M${this.railAt(end)},18 V${Math.max(...this.ys.values())}`;
  }
}

/** `room` is the width that the map may take. */
export function layOut(contents: MapContents, room: number): MapLayout {
  return RowLayout.fits(contents, room) ? new RowLayout(contents, room) : new ColumnLayout(contents, room);
}
