import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useScrollSigns } from "./browser/scroll.ts";
import { useStoredState } from "./browser/use-stored-state.ts";
import { Glossary } from "./glossary/terms.tsx";
import { useWords } from "./language.ts";
import { drillAddress } from "./story/drill-address.ts";

export const TABS = {
  en: { sandbox: "Sandbox", drills: "Drills", matrix: "Loss matrix" },
  zh: { sandbox: "沙盒", drills: "演练（英文）", matrix: "丢失矩阵（英文）" },
};
export type Tab = keyof typeof TABS.en;

/** `first` is the tab of the page's own view. It is the selected tab unless `current` names another. */
export function Tabs({
  first,
  current,
}: {
  first: { href: string; label: string };
  current: Tab | undefined;
}): JSX.Element {
  return (
    <nav aria-label="Views">
      <a href={first.href} aria-current={current ? undefined : "page"}>
        {first.label}
      </a>
      {Object.entries(useWords(TABS)).map(([name, label]) => (
        <a
          key={name}
          href={name === "drills" ? drillAddress() : `#${name}`}
          aria-current={name === current ? "page" : undefined}
        >
          {label}
        </a>
      ))}
    </nav>
  );
}

function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useStoredState<"light" | "dark" | "">("theme", "");
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  const label = useWords({ en: "Switch between light and dark", zh: "切换浅色或深色" });
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  return (
    <button
      class="quiet"
      aria-label={label}
      title={label}
      onClick={() => setTheme(() => (isDark() ? "light" : "dark"))}
    >
      ◐
    </button>
  );
}

/** The bar at the top. Every view has it, so it also starts the scroll signs, which serve the whole page. */
export function Masthead({ children }: { children: ComponentChildren }): JSX.Element {
  useScrollSigns();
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
