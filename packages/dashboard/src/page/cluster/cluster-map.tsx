// The map: an SVG drawing of the nodes, their links and faults and, in the sandbox, the messages on those links.
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Faults, LinkEnd } from "@tidemark/runtime";
import type { Frame, NodeView, Picture } from "../../model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { layOut, LINE, type MapContents, type MapLayout } from "./map-layout.ts";
import { LinkHandles, LinkLines, linksToDraw, placeHandles, type LinkTool } from "./map-links.tsx";
import { MessageLabels, MessageTrails, placeMessages, type MessageSelection } from "./map-messages.tsx";
import { byRack } from "./racks.ts";
import { FreeRoom, rectOf, shortened } from "./shapes.ts";
import { MAP_WORDS } from "./words.ts";

/** One unit of the map is a pixel. If the page's text is larger than this size, the unit grows with it. */
const USUAL_TEXT_PX = 14;

type Trouble = keyof typeof MAP_WORDS.en.troubles;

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

function RackFrame({ name, brokers, layout }: MapContents["racks"][number] & { layout: MapLayout }): JSX.Element {
  const title = useWords(MAP_WORDS).rack(name, brokers);
  const { frame, label } = layout.rack(brokers);
  return (
    <g class="rack" role="img" aria-label={title}>
      <title>{title}</title>
      <rect {...rectOf(frame)} rx={9} />
      <text x={rectOf(label).x} y={label.middle[1]}>
        {shortened(name, label.width)}
      </text>
    </g>
  );
}

function NodeBox({
  end,
  name,
  look,
  layout,
}: {
  end: LinkEnd;
  name: string;
  look: string;
  layout: MapLayout;
}): JSX.Element {
  const [box, lines] = [layout.box(end), layout.lines(end)];
  const [x, top] = [box.middle[0], box.middle[1] - (lines.length * LINE) / 2];
  const rail = typeof end !== "number" && layout.rail(end);
  return (
    <g class={`node ${look}`}>
      {rail && <path d={rail} />}
      <rect {...rectOf(box)} rx={7} />
      <text x={x} y={top}>
        {name}
      </text>
      {lines.map((line, index) => (
        <text key={index} class="detail" x={x} y={top + (index + 1) * LINE + 1}>
          {line}
        </text>
      ))}
    </g>
  );
}

/** Measures the width of an element in units of the map, and how many pixels one unit takes. */
function useRoom(): [RefObject<HTMLDivElement | null>, { width: number; unit: number } | undefined] {
  const element = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState<{ width: number; unit: number }>();
  useLayoutEffect(() => {
    const measure = (): void => {
      const unit = Math.max(1, Number.parseFloat(getComputedStyle(document.body).fontSize) / USUAL_TEXT_PX);
      const width = Math.floor(element.current!.getBoundingClientRect().width / unit);
      setRoom((before) => (before?.width === width && before.unit === unit ? before : { width, unit }));
    };
    measure();
    const resizes = new ResizeObserver(measure);
    resizes.observe(element.current!);
    return () => resizes.disconnect();
  }, []);
  return [element, room];
}

const brokersIn = (nodes: readonly NodeView[]): number[] => nodes.flatMap(({ id }) => (id === "controller" ? [] : id));

interface MapProps {
  readonly frame: Frame;
  readonly picture: Picture | undefined;
  readonly tool?: LinkTool;
  readonly selection?: MessageSelection;
}

function Drawing({
  frame,
  picture,
  tool,
  selection,
  width,
  unit,
}: MapProps & { width: number; unit: number }): JSX.Element {
  const { nodes, faults } = frame;
  const words = useWords(MAP_WORDS);
  const groups = byRack(nodes);
  const racks = groups.flatMap(({ rack, members }) =>
    rack === undefined ? [] : { name: rack, brokers: brokersIn(members) },
  );
  const troubles = new Map(nodes.map((node) => [node.id, troublesOf(node, faults).map((one) => words.troubles[one])]));
  const brokers = brokersIn(groups.flatMap(({ members }) => members));
  const layout = layOut({ brokers, racks, troubles, hasMessages: selection !== undefined }, width);
  const room = new FreeRoom(layout, [
    layout.box("clients"),
    ...nodes.map(({ id }) => layout.box(id)),
    ...racks.map((rack) => layout.rack(rack.brokers).label),
  ]);
  const links = linksToDraw(layout, faults, picture);
  placeHandles(tool ? links : links.filter(({ isCut, delayMs }) => isCut || delayMs > 0), layout, room);
  const messages = placeMessages(frame.messages ?? [], layout, room);
  return (
    <svg
      viewBox={`0 0 ${layout.width} ${layout.height}`}
      width={layout.width * unit}
      height={layout.height * unit}
      role="group"
      aria-label={words.map}
    >
      <LinkLines links={links} tool={tool} />
      <MessageTrails messages={messages} />
      {racks.map((rack) => (
        <RackFrame key={rack.name} {...rack} layout={layout} />
      ))}
      <LinkHandles links={links} tool={tool} />
      <NodeBox end="clients" name={words.clients} look="outside" layout={layout} />
      {nodes.map(({ id, state }) => {
        const leads = id === picture?.leader;
        return (
          <NodeBox
            key={id}
            end={id}
            name={id === "controller" ? "Controller" : `${leads ? "★ " : ""}Broker ${id}`}
            look={classes(troubles.get(id)!.length > 0 && state === "up" ? "troubled" : state, leads && "leads")}
            layout={layout}
          />
        );
      })}
      {selection && <MessageLabels messages={messages} {...selection} />}
    </svg>
  );
}

export function ClusterMap(props: MapProps): JSX.Element {
  const [element, room] = useRoom();
  return (
    <div class="map" ref={element}>
      {room && <Drawing {...props} {...room} />}
    </div>
  );
}
