import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useWords } from "./language.ts";
import { useStored } from "./stored.ts";
import { Glossary } from "./terms/terms.tsx";

function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useStored<"light" | "dark" | "">("theme", "");
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  const label = useWords({ en: "Switch between light and dark", zh: "切换浅色或深色" });
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  return (
    <button class="quiet" aria-label={label} title={label} onClick={() => setTheme(isDark() ? "light" : "dark")}>
      ◐
    </button>
  );
}

export function Masthead({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <header class="masthead">
      <span class="brand">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M2 6h20M2 12c3.3-3 6.7 3 10 0s6.7 3 10 0M2 18c3.3-3 6.7 3 10 0s6.7 3 10 0" />
        </svg>
        tidemark
      </span>
      {children}
      <Glossary />
      <ThemeSwitch />
    </header>
  );
}
