import type { LinkEnd } from "@tidemark/runtime";

/** How far apart things lie. A map on which messages travel needs longer links. */
const SIZES = {
  compact: { spacing: 112, height: 190 },
  tall: { spacing: 124, height: 270 },
  roomy: { spacing: 178, height: 250 },
};

export type Link = readonly [LinkEnd, LinkEnd];
export type Point = readonly [x: number, y: number];

/** Where things lie on the map: the controller above, the clients below, and the brokers in a row between them. */
export class MapLayout {
  readonly width: number;
  readonly height: number;

  constructor(
    readonly brokers: readonly number[],
    size: keyof typeof SIZES,
  ) {
    this.width = Math.max(3, brokers.length) * SIZES[size].spacing;
    this.height = SIZES[size].height;
  }

  place(end: LinkEnd): Point {
    const { brokers, width, height } = this;
    if (typeof end !== "number") return [width / 2, end === "controller" ? 18 : height - 14];
    const spread = width * (brokers.length === 3 ? 1.14 : 1);
    return [((brokers.indexOf(end) + 0.5) / brokers.length - 0.5) * spread + width / 2, height / 2];
  }

  links(): Link[] {
    return this.brokers.flatMap((id, index): Link[] => [
      [id, "controller"],
      [id, "clients"],
      ...this.brokers.slice(index + 1).map((other) => [id, other] as const),
    ]);
  }

  /** True if another broker lies between the link's ends. */
  leaps([from, to]: Link): boolean {
    return (
      typeof to === "number" &&
      typeof from === "number" &&
      Math.abs(this.brokers.indexOf(to) - this.brokers.indexOf(from)) > 1
    );
  }

  /** The link as an SVG path, and a point on it that is clear of the other links' handles. */
  curve(link: Link): { path: string; handle: Point } {
    const [from, to, leaps] = [this.place(link[0]), this.place(link[1]), this.leaps(link)];
    const bend: Point = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2 + (leaps ? this.height * 0.33 : 0)];
    const t = leaps ? 0.36 : link[1] === "clients" ? 0.62 : 0.5;
    const mix = (axis: 0 | 1): number => (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * to[axis];
    return { path: `M${from.join()} Q${bend.join()} ${to.join()}`, handle: [mix(0), mix(1)] };
  }
}
