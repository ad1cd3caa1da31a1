import type { JSX } from "preact";
import { classes, nodeName } from "../format.ts";
import type { Faults, Frame, LinkEnd, Picture } from "../index.ts";

const [HEIGHT, BROKER_SPACING, MIN_WIDTH] = [190, 112, 336];
/** With more brokers than this, only the links of neighbours, of replicas and with faults are drawn between them. */
const MAX_MESH = 5;

type Link = readonly [LinkEnd, LinkEnd];
type Point = readonly [x: number, y: number];

function faultOf({ cuts, delays }: Faults, link: Link): { isCut: boolean; delayMs: number | undefined } {
  const joins = (ends: Link): boolean => link.every((end) => ends.includes(end));
  return { isCut: cuts.some(joins), delayMs: delays.find(({ between }) => joins(between))?.ms };
}

function brokerFaults({ droppedAcks, slowDisks, fullDisks }: Faults, id: LinkEnd): string[] {
  return [
    droppedAcks.some((broker) => broker === id) && "drops acks",
    slowDisks.some(({ broker }) => broker === id) && "slow disk",
    fullDisks.some((broker) => broker === id) && "disk full",
  ].filter((label) => label !== false);
}

function pointOnCurve(from: Point, bend: Point, to: Point, t: number): Point {
  const mix = (axis: 0 | 1): number => (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * to[axis];
  return [mix(0), mix(1)];
}

export interface ClusterMapProps {
  readonly frame: Frame;
  readonly picture: Picture | undefined;
  /** What a click on a link does, if anything. */
  readonly tool?: { readonly verb: string; use(link: Link): void };
}

/** The controller above, the clients below, and the brokers between them. */
export function ClusterMap({ frame: { nodes, faults }, picture, tool }: ClusterMapProps): JSX.Element {
  const ids = nodes.flatMap(({ id }) => (id === "controller" ? [] : [id]));
  const leader = picture?.leader;
  const replicas: LinkEnd[] = picture?.rows.map(({ broker }) => broker) ?? [];
  const width = Math.max(MIN_WIDTH, ids.length * BROKER_SPACING);
  const place = (end: LinkEnd): Point =>
    typeof end === "number"
      ? [((ids.indexOf(end) + 0.5) / ids.length - 0.5) * width * (ids.length === 3 ? 1.14 : 1) + width / 2, HEIGHT / 2]
      : [width / 2, end === "controller" ? 18 : HEIGHT - 14];
  const links = ids.flatMap((id): Link[] => [
    [id, "controller"],
    [id, "clients"],
    ...ids.filter((other) => other > id).map((other) => [id, other] as const),
  ]);

  const drawLink = (link: Link): JSX.Element | null => {
    const { isCut, delayMs } = faultOf(faults, link);
    const leaps = typeof link[1] === "number" && link[1] - Number(link[0]) > 1;
    if (leaps && ids.length > MAX_MESH && !link.every((end) => replicas.includes(end)) && !isCut && !delayMs)
      return null;
    const [from, to] = [place(link[0]), place(link[1])];
    const bend: Point = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2 + (leaps ? 62 : 0)];
    const [x, y] = pointOnCurve(from, bend, to, leaps ? 0.36 : link[1] === "clients" ? 0.62 : 0.5);
    const name = `the link between ${nodeName(link[0])} and ${nodeName(link[1])}`;
    const canUse = tool !== undefined && !isCut;
    const label = canUse
      ? `${tool.verb} ${name}`
      : `${name} is ${isCut ? "cut" : delayMs ? `${delayMs} ms late` : "whole"}`;
    return (
      <g
        key={link.join()}
        class={classes("link", isCut ? "cut" : delayMs !== undefined && "late", canUse && "usable")}
        onClick={() => canUse && tool.use(link)}
      >
        <title>{label}</title>
        <path d={`M${from.join()} Q${bend.join()} ${to.join()}`} />
        {(tool || isCut || delayMs) && (
          <circle
            cx={x}
            cy={y}
            r={isCut || delayMs ? 8 : 6}
            role={tool ? "button" : "img"}
            aria-label={label}
            aria-disabled={tool && isCut}
            tabindex={tool ? 0 : undefined}
            onKeyDown={(event) => {
              if (!canUse || !["Enter", " "].includes(event.key)) return;
              event.preventDefault();
              tool.use(link);
            }}
          />
        )}
        <text x={x} y={y}>
          {isCut ? "✕" : delayMs ? "◔" : ""}
        </text>
      </g>
    );
  };

  const drawNode = (id: LinkEnd, name: string, state: string, detail: string): JSX.Element => (
    <g key={id} class={classes("node", state, id === leader && "leads")} transform={`translate(${place(id).join()})`}>
      <rect x={-38} y={id === "clients" ? -12 : -16} width={76} height={id === "clients" ? 24 : 32} rx={7} />
      <text y={detail ? -5 : 0}>{name}</text>
      <text class="detail" y={8}>
        {detail}
      </text>
    </g>
  );

  return (
    <svg class="map" viewBox={`0 0 ${width} ${HEIGHT}`} role="group" aria-label="Nodes and their links">
      {links.map(drawLink)}
      {drawNode("clients", "Clients", "outside", "")}
      {nodes.map(({ id, state, fenced }) => {
        const details = [state !== "up" && state, fenced && "fenced", ...brokerFaults(faults, id)].filter(Boolean);
        const name = id === "controller" ? "Controller" : `${id === leader ? "★ " : ""}Broker ${id}`;
        return drawNode(
          id,
          name,
          details.length > 0 && state === "up" ? "troubled" : state,
          details.slice(0, 2).join(", "),
        );
      })}
    </svg>
  );
}
