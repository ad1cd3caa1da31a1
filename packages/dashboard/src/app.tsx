import type { ComponentChildren, JSX } from "preact";
import type { LiveSetup, PageData } from "./index.ts";
import { LivePage } from "./live/live-page.tsx";
import { useRoute } from "./route.ts";
import { DrillsPage } from "./story/drills-page.tsx";
import { Matrix, MatrixPage } from "./story/matrix.tsx";
import { StoryPlayer } from "./story/story-player.tsx";

const TABS = { live: "Live cluster", drills: "Drills", matrix: "Loss matrix" };

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function Masthead({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <header class="masthead">
      <span class="brand">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M2 6h20M2 12c3.3-3 6.7 3 10 0s6.7 3 10 0M2 18c3.3-3 6.7 3 10 0s6.7 3 10 0" />
        </svg>
        tidemark
      </span>
      {children}
      <button class="quiet" aria-label="Switch between light and dark" title="Light or dark" onClick={switchTheme}>
        ◐
      </button>
    </header>
  );
}

function Lab({ setup, route: [first, ...details] }: { setup: LiveSetup; route: string[] }): JSX.Element {
  const tab = first === "drills" || first === "matrix" ? first : "live";
  return (
    <>
      <Masthead>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([name, label]) => (
            <a key={name} href={`#${name}`} aria-current={name === tab ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <span class="where">
          {tab === "live" && (
            <>
              {setup.rules} · <code title="Bootstrap servers">{setup.bootstrapServers}</code>
            </>
          )}
        </span>
      </Masthead>
      {tab === "live" && <LivePage setup={setup} partition={details[0]} />}
      {tab === "drills" && <DrillsPage drills={setup.drills} route={details} />}
      {tab === "matrix" && <MatrixPage cell={details[0]} />}
    </>
  );
}

export function App({ data }: { data: PageData }): JSX.Element {
  const route = useRoute();
  if (data.kind === "live") return <Lab setup={data.setup} route={route} />;
  return (
    <>
      <Masthead>
        <span class="where">{data.kind === "story" ? "Drill report" : "Loss matrix report"}</span>
      </Masthead>
      {data.kind === "story" ? <StoryPlayer story={data.story} /> : <Matrix matrix={data.matrix} cell={route[1]} />}
    </>
  );
}
