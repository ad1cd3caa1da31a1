import type { JSX } from "preact";
import type { Message } from "../../model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { MESSAGE_WORDS } from "../messages/words.ts";
import type { MapLayout } from "./map-layout.ts";

const LETTER_WIDTH = 5.9;

export interface MessageSelection {
  readonly selected: Message | undefined;
  readonly select: (message: Message) => void;
}

/** Each message on its link: near its sender while it travels, and at its receiver once it has arrived. */
export function MapMessages(
  props: MessageSelection & { messages: readonly Message[]; layout: MapLayout },
): JSX.Element {
  const { messages, layout, selected, select } = props;
  const words = useWords(MESSAGE_WORDS);
  const placeOf = ({ from, to, fate }: Message): string => `${from} ${to} ${fate}`;
  const alike = (message: Message): Message[] => messages.filter((other) => placeOf(other) === placeOf(message));
  // Messages that would cover each other are drawn as the first of them.
  const drawn = messages.filter((message) => alike(message)[0] === message).sort((a, b) => a.id - b.id);
  return (
    <>
      {drawn.map((message) => {
        const { id, from, to, fate, isAnswer } = message;
        const { path } = layout.curve([from, to]);
        const behind = alike(message).length - 1;
        const label = `${isAnswer ? "↩ " : ""}${message.label}${behind > 0 ? ` +${behind}` : ""}`;
        const width = label.length * LETTER_WIDTH + 10;
        // Between neighbours, the two directions keep to opposite sides of the link.
        const side = from < to && !layout.leaps([from, to]) ? -1 : 1;
        const isLevel = typeof from === "number" && typeof to === "number";
        return (
          <g key={id} class={classes("message", fate, isAnswer && "answer", id === selected?.id && "selected")}>
            <path class="trail" d={path} pathLength={100} />
            <g
              class="traveller"
              style={{ offsetPath: `path("${path}")` }}
              role="button"
              tabindex={0}
              aria-label={`${words.title(message)}, ${words.fates[fate]}`}
              onClick={() => select(message)}
              onKeyDown={(event) => {
                if (!["Enter", " "].includes(event.key)) return;
                event.preventDefault();
                select(message);
              }}
            >
              <circle r={3.5} />
              <g transform={`translate(0 ${isLevel ? side * 13 : 0})`}>
                <rect x={-width / 2} y={-8.5} width={width} height={17} rx={8.5} />
                <text>{label}</text>
              </g>
            </g>
          </g>
        );
      })}
    </>
  );
}
