import type { JSX } from "preact";
import type { Message } from "../../model.ts";
import { rove } from "../browser/roving-focus.ts";
import { useCurrentInSight } from "../browser/scroll.ts";
import type { MessageSelection } from "../cluster/map-messages.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { MESSAGE_WORDS } from "./words.ts";

const SIGNS = { travelling: "…", arrived: "", dropped: "✕" };

export function MessageList(
  props: MessageSelection & { messages: readonly Message[]; stamp: (ms: number) => string },
): JSX.Element {
  const { messages, selected, select, stamp } = props;
  const words = useWords(MESSAGE_WORDS);
  const current = messages.find(({ id }) => id === selected?.id) ?? messages.at(-1);
  const list = useCurrentInSight(`${current?.id}/${messages.at(-1)?.id}`);
  return (
    <ol class="lines" ref={list} onKeyDown={rove}>
      {messages.map((message) => {
        const { id, fate, from, to, client, isAnswer, label, endedAt } = message;
        return (
          <li key={id} class={classes(fate, message === current && "current")}>
            <button tabIndex={message === current ? 0 : -1} title={words.fates[fate]} onClick={() => select(message)}>
              <time>{endedAt === undefined ? words.fates.travelling : stamp(endedAt)}</time>
              <i aria-hidden="true">{SIGNS[fate]}</i>
              <span>
                <b>{`${isAnswer ? "↩ " : ""}${label}`}</b> {words.party(from, client)} → {words.party(to, client)}
              </span>
            </button>
          </li>
        );
      })}
      {messages.length === 0 && <li class="tip">{words.noneYet}</li>}
    </ol>
  );
}
