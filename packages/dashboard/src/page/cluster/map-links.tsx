import type { JSX } from "preact";
import type { Faults, LinkEnd } from "@tidemark/runtime";
import type { Picture } from "../../model.ts";
import { useRoving } from "../browser/roving-focus.ts";
import { pressedByKey } from "../controls/controls.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import type { Link, MapLayout } from "./map-layout.ts";
import { pointsAlong, type FreeRoom, type Point } from "./shapes.ts";
import { MAP_WORDS } from "./words.ts";

/** With up to this many brokers, or replicas, every link between them is drawn. */
const MAX_MESH = 5;
/** A handle is the circle on a link that can be clicked. It has this radius on a phone, and is smaller elsewhere. */
const HANDLE_RADIUS = 9;
/** The distances by which a handle may move along its link to find room, as shares of the link's length. */
const SHIFTS = Array.from({ length: 41 }, (_, index) => Math.ceil(index / 2) * (index % 2 ? -0.03 : 0.03));

/** What a click on a link does. */
export interface LinkTool {
  readonly verb: string;
  use(link: Link): void;
}

interface DrawnLink {
  readonly link: Link;
  readonly path: string;
  readonly isCut: boolean;
  readonly delayMs: number;
  handle?: Point | undefined;
}

/**
 * Chooses the links to draw. A large cluster shows only those to the controller and the clients, those between
 * neighbours or between replicas, and those with a fault.
 */
export function linksToDraw(layout: MapLayout, { cuts, delays }: Faults, picture: Picture | undefined): DrawnLink[] {
  const replicas = picture?.rows.map(({ broker }) => broker) ?? [];
  const carriesRecords = (link: Link): boolean =>
    link.every((end) => replicas.some((broker) => broker === end)) &&
    (replicas.length <= MAX_MESH || link.some((end) => end === picture!.leader));
  return layout.links().flatMap((link) => {
    const joins = (ends: Link): boolean => link.every((end) => ends.includes(end));
    const [isCut, delayMs] = [cuts.some(joins), delays.find(({ between }) => joins(between))?.ms ?? 0];
    const isPlain = layout.contents.brokers.length <= MAX_MESH || layout.leaps(link) === 0;
    return isPlain || carriesRecords(link) || isCut || delayMs > 0
      ? { link, path: layout.path(link), isCut, delayMs }
      : [];
  });
}

function* placesOn(path: string, best: number): Generator<Point> {
  const pointAt = pointsAlong(path);
  for (const shift of SHIFTS) yield pointAt(best + shift);
}

/**
 * Finds a free place for each link's handle. Straight links have the least room, so they choose first. Curved links
 * that are cut choose last, since their dashes show the cut even without a handle.
 */
export function placeHandles(links: readonly DrawnLink[], layout: MapLayout, room: FreeRoom): void {
  const turn = ({ link, isCut }: DrawnLink): number => (layout.leaps(link) === 0 ? 0 : isCut ? 2 : 1);
  const linksAt = (end: LinkEnd): number => links.filter(({ link }) => link.includes(end)).length;
  // Curved links bunch up at a broker that has many, and cross each other in the middle. Handles avoid both places.
  const bestShare = (link: Link): number => {
    if (layout.leaps(link) === 0) return 0.5;
    const busier = linksAt(link[0]) - linksAt(link[1]);
    return busier > MAX_MESH ? 0.85 : busier < -MAX_MESH ? 0.15 : 0.38;
  };
  for (const drawn of links.toSorted((a, b) => turn(a) - turn(b))) {
    drawn.handle = room.take(2 * HANDLE_RADIUS, 2 * HANDLE_RADIUS, placesOn(drawn.path, bestShare(drawn.link)))?.middle;
  }
}

interface Props {
  readonly links: readonly DrawnLink[];
  readonly tool: LinkTool | undefined;
}

/** Works out how a link looks and what a click does. Its line and its handle share both. */
function useLook(tool: LinkTool | undefined): (drawn: DrawnLink) => { look: string; label: string; use: () => void } {
  const words = useWords(MAP_WORDS);
  return ({ link, isCut, delayMs }) => {
    const name = words.link(...link);
    const state = isCut ? words.isCut(name) : delayMs > 0 ? words.isLate(name, delayMs) : words.isWhole(name);
    const canUse = tool !== undefined && !isCut;
    return {
      look: classes("link", isCut ? "cut" : delayMs > 0 && "late", canUse && "usable"),
      label: canUse ? `${tool.verb} ${name}` : state,
      use: () => (canUse ? tool.use(link) : undefined),
    };
  };
}

export function LinkLines({ links, tool }: Props): JSX.Element {
  const lookOf = useLook(tool);
  return (
    <g aria-hidden="true">
      {links.map((drawn) => {
        const { look, label, use } = lookOf(drawn);
        return (
          <path key={drawn.link.join()} class={look} d={drawn.path} onClick={use}>
            <title>{label}</title>
          </path>
        );
      })}
    </g>
  );
}

/** The handles are drawn after all the lines, so that no line takes a click that was meant for a handle. */
export function LinkHandles({ links, tool }: Props): JSX.Element {
  const lookOf = useLook(tool);
  return (
    <g tabindex={-1} {...useRoving<SVGGElement>()}>
      {links.map((drawn) => {
        const { link, path, handle, isCut, delayMs } = drawn;
        const { look, label, use } = lookOf(drawn);
        const hasFault = isCut || delayMs > 0;
        if (!handle || !(tool || hasFault)) return null;
        const [x, y] = handle;
        return (
          <g key={link.join()} class={look} onClick={use}>
            <title>{label}</title>
            {tool && <path class="pointed-at" d={path} />}
            <circle
              cx={x}
              cy={y}
              r={HANDLE_RADIUS - (hasFault ? 1 : 2)}
              role={tool ? "button" : "img"}
              aria-label={label}
              aria-disabled={tool && isCut}
              onKeyDown={pressedByKey(use)}
            />
            {hasFault && (
              <text x={x} y={y}>
                {isCut ? "✕" : "◔"}
              </text>
            )}
          </g>
        );
      })}
    </g>
  );
}
