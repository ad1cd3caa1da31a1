import type { ComponentChildren, JSX } from "preact";
import { useContext, useEffect, useId, useRef, useState } from "preact/hooks";
import { GLOSSARY, type TermId } from "../../glossary.ts";
import { classes } from "../format.ts";
import { LanguageContext, useWords } from "../language.ts";

/** A word that explains itself when it is pressed. */
export function Term(props: { id: TermId; class?: string; children?: ComponentChildren }): JSX.Element {
  const [name, meaning] = useWords(GLOSSARY[props.id]);
  const [place, setPlace] = useState<Record<string, string>>();
  const [id, word] = [useId(), useRef<HTMLButtonElement>(null)];
  const placeBelowWord = ({ newState }: ToggleEvent): void => {
    const { left, bottom } = word.current!.getBoundingClientRect();
    setPlace(newState === "open" ? { "--x": `${left}px`, "--y": `${bottom + scrollY}px` } : undefined);
  };
  return (
    <>
      <button type="button" ref={word} class={classes("term", props.class)} popovertarget={id}>
        {props.children ?? name}
      </button>
      <span id={id} class="definition" popover="auto" role="status" style={place} onBeforeToggle={placeBelowWord}>
        {place && (
          <>
            <b>{name}</b>
            {meaning}
          </>
        )}
      </span>
    </>
  );
}

/** Every term, behind a button and the key "?". */
export function Glossary(): JSX.Element {
  const language = useContext(LanguageContext);
  const words = useWords({ en: { title: "Terms", close: "Close" }, zh: { title: "术语", close: "关闭" } });
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  useEffect(() => (isOpen ? dialog.current!.showModal() : dialog.current!.close()), [isOpen]);
  useEffect(() => {
    const onKey = ({ key, target }: KeyboardEvent): void => {
      if (/^[?？]$/.test(key) && !["text", "textarea"].includes((target as HTMLInputElement).type)) setOpen(true);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <>
      <button aria-keyshortcuts="?" onClick={() => setOpen(true)}>
        {words.title} <kbd aria-hidden="true">?</kbd>
      </button>
      <dialog
        ref={dialog}
        class="glossary card"
        aria-label={words.title}
        onClose={() => setOpen(false)}
        onKeyDown={(event) => event.stopPropagation()}
      >
        <header>
          <h2>{words.title}</h2>
          <button onClick={() => setOpen(false)}>{words.close}</button>
        </header>
        <dl>
          {isOpen &&
            Object.entries(GLOSSARY).map(([id, term]) => (
              <div key={id}>
                <dt>{term[language][0]}</dt>
                <dd>{term[language][1]}</dd>
              </div>
            ))}
        </dl>
      </dialog>
    </>
  );
}
