import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Message } from "../../model.ts";
import { capitalised } from "../format.ts";
import { LanguageContext, useWords } from "../language.ts";
import { MESSAGE_WORDS } from "./words.ts";

function File({ path }: { path: string }): JSX.Element {
  return <code title={`packages/${path}`}>{path.replace("/src/", "/")}</code>;
}

/** One message: its fields, and the events that it caused. `children` stand at its foot. */
export function MessageDetail(props: { message: Message | undefined; children?: ComponentChildren }): JSX.Element {
  const { message } = props;
  const [words, language] = [useWords(MESSAGE_WORDS), useContext(LanguageContext)];
  if (message === undefined) return <p class="message-detail hint">{words.none}</p>;
  const { name, isAnswer, fate, fields, effects, file, to } = message;
  return (
    <div class="message-detail" role="status">
      <h3>
        {capitalised(words.title(message))} <span class={`badge ${fate}`}>{words.fates[fate]}</span>
      </h3>
      <p class="hint">{words.purposes[name]?.[Number(isAnswer)]}</p>
      <ul class="chips">
        {fields.map(([field, value], index) => (
          <li key={index}>
            {field} <b>{value}</b>
          </li>
        ))}
      </ul>
      {effects.length > 0 ? (
        <ul class="effects" aria-label={words.changed}>
          {effects.map((effect, index) => (
            <li key={index}>
              {effect.text[language].replace(/^(?![^ ]+: )./, (first) => first.toUpperCase())}
              {words.fullStop}
              {effect.file !== effects[index + 1]?.file && effect.file !== "" && (
                <small>
                  {words.decidedIn} <File path={effect.file} />
                </small>
              )}
            </li>
          ))}
        </ul>
      ) : (
        <p class="hint">
          {to === "clients" && fate === "arrived" ? words.toClient : words.unchanged[fate]}{" "}
          {file && (
            <>
              {words.handledIn} <File path={file} />
            </>
          )}
        </p>
      )}
      {props.children}
    </div>
  );
}
