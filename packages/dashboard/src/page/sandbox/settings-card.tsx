import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Card } from "../controls/controls.tsx";
import { useWords } from "../language.ts";
import type { SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

const submitting =
  (work: () => void) =>
  (event: Event): void => {
    event.preventDefault();
    work();
  };

function DrillEditor({ view: { backend, attempt } }: { view: SandboxView }): JSX.Element {
  const words = useWords(SANDBOX_WORDS);
  const [text, setText] = useState("");
  return (
    <details
      class="drill-editor"
      onToggle={({ currentTarget: { open } }) => open && void backend.player.file().then(setText)}
    >
      <summary>{words.edit}</summary>
      <form onSubmit={submitting(() => attempt(() => backend.do("load", { name: "sandbox.yaml", text })))}>
        <textarea
          aria-label={words.drill}
          rows={14}
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button class="primary">{words.run}</button>
      </form>
    </details>
  );
}

/** Shows the settings in force. `names` lists those that may be changed, and is undefined in a challenge. */
export function SettingsCard({
  view,
  names,
}: {
  view: SandboxView;
  names: readonly string[] | undefined;
}): JSX.Element {
  const { backend, state, attempt, setProblem } = view;
  const words = useWords(SANDBOX_WORDS);
  const [typed, type] = useState("");
  const apply = (): void => {
    const [, name, value] = /^\s*([^=\s]+)\s*=\s*(\S.*?)\s*$/.exec(typed) ?? [];
    if (name === undefined) return setProblem(words.notASetting);
    attempt(() => backend.do("changeSettings", { [name]: value! }).then(() => type("")));
  };
  return (
    <Card
      title={words.settings}
      class="sandbox-settings"
      aside={names && <span class="hint">{words.aboutSettings}</span>}
    >
      <ul class="chips">
        {state.settings.map((setting) => (
          <li key={setting}>{setting}</li>
        ))}
      </ul>
      {names && (
        <>
          <form class="tools" onSubmit={submitting(apply)}>
            <input
              list="setting-names"
              aria-label={words.setting}
              placeholder={words.setting}
              autocapitalize="off"
              value={typed}
              onInput={(event) => type(event.currentTarget.value)}
            />
            <button>{words.apply}</button>
            <datalist id="setting-names">
              {names.map((name) => (
                <option key={name} value={`${name}=`} />
              ))}
            </datalist>
          </form>
          <DrillEditor view={view} />
        </>
      )}
    </Card>
  );
}
