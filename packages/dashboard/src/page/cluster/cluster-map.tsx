import type { JSX } from "preact";
import type { Faults } from "@tidemark/runtime";
import type { Frame, NodeView, Picture } from "../../model.ts";
import { pressedByKey } from "../controls.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { MapLayout, type Link, type Point } from "./map-layout.ts";
import { MessageLabels, MessageTrails, type MessageSelection } from "./map-messages.tsx";
import { byRack } from "./racks.ts";
import { MAP_WORDS } from "./words.ts";

const RACK_LETTER_WIDTH = 6;
/** With more brokers than this, only the links of neighbours, of replicas and with faults are drawn between them. */
const MAX_MESH = 5;

type Trouble = keyof typeof MAP_WORDS.en.troubles;

/** What a click on a link does. */
interface LinkTool {
  readonly verb: string;
  use(link: Link): void;
}

function faultOf({ cuts, delays }: Faults, link: Link): { isCut: boolean; delayMs: number } {
  const joins = (ends: Link): boolean => link.every((end) => ends.includes(end));
  return { isCut: cuts.some(joins), delayMs: delays.find(({ between }) => joins(between))?.ms ?? 0 };
}

function troublesOf({ id, state, fenced }: NodeView, { droppedAcks, slowDisks, fullDisks }: Faults): Trouble[] {
  const troubles: (Trouble | false)[] = [
    state !== "up" && state,
    fenced && "fenced",
    droppedAcks.some((broker) => broker === id) && "dropsAcks",
    slowDisks.some(({ broker }) => broker === id) && "slowDisk",
    fullDisks.some((broker) => broker === id) && "fullDisk",
  ];
  return troubles.filter((trouble) => trouble !== false);
}

function LinkLine(props: { link: Link; layout: MapLayout; faults: Faults; tool: LinkTool | undefined }): JSX.Element {
  const { link, layout, faults, tool } = props;
  const words = useWords(MAP_WORDS);
  const { isCut, delayMs } = faultOf(faults, link);
  const { path, handle } = layout.curve(link);
  const [x, y] = handle;
  const name = words.link(...link);
  const state = isCut ? words.isCut(name) : delayMs > 0 ? words.isLate(name, delayMs) : words.isWhole(name);
  const hasFault = isCut || delayMs > 0;
  const canUse = tool !== undefined && !isCut;
  const label = canUse ? `${tool.verb} ${name}` : state;
  return (
    <g
      class={classes("link", isCut ? "cut" : hasFault && "late", canUse && "usable")}
      onClick={() => canUse && tool.use(link)}
    >
      <title>{label}</title>
      <path d={path} />
      {(tool || hasFault) && (
        <circle
          cx={x}
          cy={y}
          r={hasFault ? 8 : 6}
          role={tool ? "button" : "img"}
          aria-label={label}
          aria-disabled={tool && isCut}
          tabindex={tool ? 0 : undefined}
          onKeyDown={canUse ? pressedByKey(() => tool.use(link)) : undefined}
        />
      )}
      {hasFault && (
        <text x={x} y={y}>
          {isCut ? "✕" : "◔"}
        </text>
      )}
    </g>
  );
}

function RackFrame({ rack, ids, layout }: { rack: string; ids: readonly number[]; layout: MapLayout }): JSX.Element {
  const label = useWords(MAP_WORDS).rack(rack, ids);
  const [left, right] = [layout.place(ids[0]!)[0] - 44, layout.place(ids.at(-1)!)[0] + 44];
  const room = Math.floor((right - left) / RACK_LETTER_WIDTH);
  return (
    <g class="rack" role="img" aria-label={label}>
      <title>{label}</title>
      <rect x={left} y={layout.height / 2 - 34} width={right - left} height={57} rx={10} />
      <text x={left + 7} y={layout.height / 2 - 25}>
        {rack.length > room ? `${rack.slice(0, room - 1)}…` : rack}
      </text>
    </g>
  );
}

function NodeBox(props: { at: Point; name: string; look: string; detail?: string }): JSX.Element {
  const { at, name, look, detail } = props;
  const height = look === "outside" ? 24 : 32;
  return (
    <g class={`node ${look}`} transform={`translate(${at.join()})`}>
      <rect x={-38} y={-height / 2} width={76} height={height} rx={7} />
      <text y={detail ? -5 : 0}>{name}</text>
      <text class="detail" y={8}>
        {detail}
      </text>
    </g>
  );
}

const brokersIn = (nodes: readonly NodeView[]): number[] => nodes.flatMap(({ id }) => (id === "controller" ? [] : id));

export function ClusterMap(props: {
  frame: Frame;
  picture: Picture | undefined;
  tool?: LinkTool;
  selection?: MessageSelection;
}): JSX.Element {
  const { frame, picture, tool, selection } = props;
  const { nodes, faults, messages = [] } = frame;
  const words = useWords(MAP_WORDS);
  const racks = byRack(nodes);
  const size = !selection ? "compact" : matchMedia("(max-width: 760px)").matches || nodes.length > 5 ? "tall" : "roomy";
  const layout = new MapLayout(brokersIn(racks.flatMap(({ members }) => members)), size);
  const isDrawn = (link: Link): boolean => {
    const { isCut, delayMs } = faultOf(faults, link);
    const joinsReplicas = link.every((end) => picture?.rows.some(({ broker }) => broker === end));
    return layout.brokers.length <= MAX_MESH || !layout.leaps(link) || joinsReplicas || isCut || delayMs > 0;
  };
  return (
    <svg class="map" viewBox={`0 0 ${layout.width} ${layout.height}`} role="group" aria-label={words.map}>
      {racks.map(
        ({ rack, members }) =>
          rack !== undefined && <RackFrame key={rack} rack={rack} ids={brokersIn(members)} layout={layout} />,
      )}
      {layout
        .links()
        .filter(isDrawn)
        .map((link) => (
          <LinkLine key={link.join()} link={link} layout={layout} faults={faults} tool={tool} />
        ))}
      <MessageTrails messages={messages} layout={layout} />
      <NodeBox at={layout.place("clients")} name={words.clients} look="outside" />
      {nodes.map((node) => {
        const { id, state } = node;
        const troubles = troublesOf(node, faults).map((trouble) => words.troubles[trouble]);
        const leads = id === picture?.leader;
        return (
          <NodeBox
            key={id}
            at={layout.place(id)}
            name={id === "controller" ? "Controller" : `${leads ? "★ " : ""}Broker ${id}`}
            look={classes(troubles.length > 0 && state === "up" ? "troubled" : state, leads && "leads")}
            detail={troubles.slice(0, 2).join(", ")}
          />
        );
      })}
      {selection && <MessageLabels messages={messages} layout={layout} {...selection} />}
    </svg>
  );
}
