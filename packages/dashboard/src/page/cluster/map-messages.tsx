import type { JSX } from "preact";
import type { Message } from "../../model.ts";
import { pressedByKey } from "../controls.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { MESSAGE_WORDS } from "../messages/words.ts";
import type { MapLayout } from "./map-layout.ts";

const LETTER_WIDTH = 5.9;

export interface MessageSelection {
  readonly selected: Message | undefined;
  readonly select: (message: Message) => void;
}

interface Props extends MessageSelection {
  readonly messages: readonly Message[];
  readonly layout: MapLayout;
}

/** Messages that would cover each other are drawn as the first of them. One that has arrived lies on top. */
function stacksOf(messages: readonly Message[]): [first: Message, ...behind: Message[]][] {
  const placeOf = ({ from, to, fate }: Message): string => `${from} ${to} ${fate}`;
  const places = [...new Set(messages.toReversed().map(placeOf))];
  return places.map((place) => messages.filter((message) => placeOf(message) === place) as [Message]);
}

/** The way that each message has come. It is drawn beneath the nodes. */
export function MessageTrails({ messages, layout }: Omit<Props, keyof MessageSelection>): JSX.Element {
  return (
    <g>
      {stacksOf(messages).map(([{ id, from, to, fate }]) => (
        <path key={id} class={`message trail ${fate}`} d={layout.curve([from, to]).path} pathLength={100} />
      ))}
    </g>
  );
}

/** Each message on its link: near its sender while it travels, and near its receiver once it has arrived. */
export function MessageLabels({ messages, layout, selected, select }: Props): JSX.Element {
  const words = useWords(MESSAGE_WORDS);
  return (
    <g>
      {stacksOf(messages).map(([message, ...behind]) => {
        const { id, from, to, fate, isAnswer } = message;
        const label = `${isAnswer ? "↩ " : ""}${message.label}${behind.length > 0 ? ` +${behind.length}` : ""}`;
        const width = label.length * LETTER_WIDTH + 10;
        // Between neighbours, the two directions keep to opposite sides of the link.
        const side = from < to && !layout.leaps([from, to]) ? -1 : 1;
        const isLevel = typeof from === "number" && typeof to === "number";
        return (
          <g
            key={id}
            class={classes("message traveller", fate, isAnswer && "answer", id === selected?.id && "selected")}
            style={{ offsetPath: `path("${layout.curve([from, to]).path}")` }}
            role="button"
            tabindex={0}
            aria-label={`${words.title(message)}, ${words.fates[fate]}`}
            onClick={() => select(message)}
            onKeyDown={pressedByKey(() => select(message))}
          >
            <circle r={3.5} />
            <g transform={`translate(0 ${isLevel ? side * 13 : 0})`}>
              <rect x={-width / 2} y={-8.5} width={width} height={17} rx={8.5} />
              <text>{label}</text>
            </g>
          </g>
        );
      })}
    </g>
  );
}
