import type { JSX } from "preact";
import type { Message } from "../../model.ts";
import { rove, useRoving } from "../browser/roving-focus.ts";
import { pressedByKey } from "../controls/controls.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { MESSAGE_WORDS } from "../messages/words.ts";
import type { MapLayout } from "./map-layout.ts";
import { pointsAlong, rectOf, shortened, textWidth, type Box, type FreeRoom, type Point } from "./shapes.ts";

const LABEL = { height: 17, padding: 5, maxText: 110 };
/**
 * How far along its link a message is drawn: near its sender while it travels, and near its receiver once it arrives.
 */
const ALONG = { travelling: 0.36, dropped: 0.36, arrived: 0.64 };
/** The distances by which a label may move to find room, shortest first. */
const SHIFTS = Array.from({ length: 41 * 41 }, (_, index): Point => [
  ((index % 41) - 20) * 8,
  (Math.floor(index / 41) - 20) * 6,
]).sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

export interface MessageSelection {
  readonly selected: Message | undefined;
  readonly select: (message: Message) => void;
}

interface PlacedMessage {
  readonly message: Message;
  readonly path: string;
  readonly at: Point;
  readonly text: string;
  /** Missing if the map has no room left anywhere near. */
  readonly label: Box | undefined;
}

/** Groups the messages that would cover each other. Only the first of each group is drawn, with a count of the rest. */
function stacksOf(messages: readonly Message[]): [first: Message, ...behind: Message[]][] {
  const placeOf = ({ from, to, fate }: Message): string => `${from} ${to} ${fate}`;
  const places = [...new Set(messages.map(placeOf))];
  return places.map((place) => messages.filter((message) => placeOf(message) === place) as [Message]);
}

function* placesAround([x, y]: Point): Generator<Point> {
  for (const [right, down] of SHIFTS) yield [x + right, y + down];
}

/** Gives each message's label the free place that is nearest to it. */
export function placeMessages(messages: readonly Message[], layout: MapLayout, room: FreeRoom): PlacedMessage[] {
  return stacksOf(messages).map(([message, ...behind]) => {
    const path = layout.path([message.from, message.to]);
    const at = pointsAlong(path)(ALONG[message.fate]);
    const gist = shortened(message.label, LABEL.maxText);
    const text = `${message.isAnswer ? "↩ " : ""}${gist}${behind.length > 0 ? ` +${behind.length}` : ""}`;
    const label = room.take(textWidth(text) + 2 * LABEL.padding, LABEL.height, placesAround(at));
    return { message, path, at, text, label };
  });
}

/** Draws the way that each message has come, and a line from there to its label. Both lie beneath all else. */
export function MessageTrails({ messages }: { messages: readonly PlacedMessage[] }): JSX.Element {
  return (
    <g class="trails">
      {messages.map(({ message: { id, fate }, path, at, label }) => (
        <g key={id} class={`message ${fate}`} style={{ "--along": ALONG[fate] * 100 }}>
          <path class="trail" d={path} pathLength={100} />
          <g class="traveller" style={{ offsetPath: `path("${path}")` }}>
            <circle r={3.5} />
            {label && <line x2={label.middle[0] - at[0]} y2={label.middle[1] - at[1]} />}
          </g>
        </g>
      ))}
    </g>
  );
}

/** Only up and down move between labels. Left and right keep their job of stepping through time. */
function roveUpAndDown(event: KeyboardEvent): void {
  if (!["ArrowLeft", "ArrowRight"].includes(event.key)) rove(event);
}

export function MessageLabels(props: MessageSelection & { messages: readonly PlacedMessage[] }): JSX.Element {
  const { messages, selected, select } = props;
  const words = useWords(MESSAGE_WORDS);
  return (
    <g tabindex={-1} {...useRoving<SVGGElement>(roveUpAndDown)}>
      {messages.map(({ message, path, at, text, label }) => {
        const { id, fate, isAnswer } = message;
        if (!label) return null;
        const [x, y] = [label.middle[0] - at[0], label.middle[1] - at[1]];
        return (
          <g
            key={id}
            class={classes("message traveller", fate, isAnswer && "answer", id === selected?.id && "selected")}
            style={{ offsetPath: `path("${path}")`, "--along": ALONG[fate] * 100 }}
            role="button"
            aria-label={`${words.title(message)}, ${words.fates[fate]}`}
            onClick={() => select(message)}
            onKeyDown={pressedByKey(() => select(message))}
          >
            <rect {...rectOf({ ...label, middle: [x, y] })} rx={LABEL.height / 2} />
            <text x={x} y={y}>
              {text}
            </text>
          </g>
        );
      })}
    </g>
  );
}
