import type { ComponentChildren, JSX } from "preact";
import { useContext, useEffect, useId, useRef, useState } from "preact/hooks";
import type { Language } from "../../model.ts";
import { useWindowEvent } from "../browser/use-window-event.ts";
import { classes } from "../format.ts";
import { LanguageContext, useWords } from "../language.ts";
import { GLOSSARY, type TermId } from "./glossary.ts";

/**
 * Places a word's definition above or below the word, wherever there is more room. It also passes on which part of the
 * page is in sight, and terms.css shifts the definition as far as it takes to keep all of it there.
 */
function placeBeside(word: HTMLElement): Record<string, string> {
  const { pageLeft, pageTop, offsetLeft, offsetTop, width, height } = visualViewport!;
  const box = word.getBoundingClientRect();
  const [above, below] = [box.top - offsetTop, box.bottom - offsetTop];
  return {
    left: `${pageLeft}px`,
    top: `${pageTop}px`,
    "--view-width": `${width}px`,
    "--view-height": `${height}px`,
    "--x": `${box.left - offsetLeft}px`,
    "--y": above > height - below ? `calc(${above}px - 100% - var(--gap))` : `calc(${below}px + var(--gap))`,
  };
}

/** A word that explains itself when it is pressed. */
export function Term(props: { id: TermId; class?: string; children?: ComponentChildren }): JSX.Element {
  const [name, meaning] = useWords(GLOSSARY[props.id]);
  const [place, setPlace] = useState<Record<string, string>>();
  const [id, word] = [useId(), useRef<HTMLButtonElement>(null)];
  const onToggle = ({ newState }: ToggleEvent): void =>
    setPlace(newState === "open" ? placeBeside(word.current!) : undefined);
  return (
    <>
      <button type="button" ref={word} class={classes("term", props.class)} popovertarget={id}>
        {props.children ?? name}
      </button>
      <span id={id} class="definition" popover="auto" role="status" style={place} onBeforeToggle={onToggle}>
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

const GLOSSARY_WORDS = {
  en: { title: "Terms", close: "Close", search: "Search the terms", none: "No term matches." },
  zh: { title: "术语", close: "关闭", search: "搜索术语", none: "没有匹配的术语。" },
};

/**
 * Finds the terms whose name matches in either language, and then those whose meaning does, each in alphabetical order.
 */
function findTerms(query: string, language: Language): [name: string, meaning: string][] {
  const matches = (text: string): boolean => text.toLowerCase().includes(query.trim().toLowerCase());
  const terms = Object.values(GLOSSARY).sort((a, b) => a[language][0].localeCompare(b[language][0], language));
  const named = terms.filter(({ en, zh }) => matches(en[0]) || matches(zh[0]));
  const described = terms.filter((term) => matches(term[language][1]));
  return [...new Set([...named, ...described])].map((term) => term[language]);
}

function TermList(): JSX.Element {
  const words = useWords(GLOSSARY_WORDS);
  const [query, setQuery] = useState("");
  const found = findTerms(query, useContext(LanguageContext));
  return (
    <>
      <input
        type="search"
        autofocus
        aria-label={words.search}
        placeholder={words.search}
        value={query}
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
      />
      <p role="status">{found.length === 0 && words.none}</p>
      <dl>
        {found.map(([name, meaning]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

/** A dialog with every term, which a button or the key "?" opens. */
export function Glossary(): JSX.Element {
  const words = useWords(GLOSSARY_WORDS);
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  useEffect(() => (isOpen ? dialog.current!.showModal() : dialog.current!.close()), [isOpen]);
  // Unlike the shortcuts of `useKeys`, "?" also works on a slider or a select box, and together with AltGr.
  useWindowEvent("keydown", ({ key, target }) => {
    if (/^[?？]$/.test(key) && !["text", "textarea"].includes((target as HTMLInputElement).type)) setOpen(true);
  });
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
        {isOpen && <TermList />}
      </dialog>
    </>
  );
}
