import type { JSX } from "preact";
import type { LiveSetup } from "../model.ts";
import type { PageData } from "../page-data.ts";
import { CoursePage } from "./course/course-page.tsx";
import { LivePage } from "./live/live-page.tsx";
import { Masthead } from "./masthead.tsx";
import { useRoute } from "./route.ts";
import { drillAddress } from "./story/drill-address.ts";
import { DrillsPage } from "./story/drills-page.tsx";
import { Matrix, MatrixPage } from "./story/matrix.tsx";
import { StoryPlayer } from "./story/story-player.tsx";
import { Suite } from "./story/suite.tsx";

const TABS = { live: "Live cluster", drills: "Drills", matrix: "Loss matrix" };

function Lab({ setup, route: [first, ...details] }: { setup: LiveSetup; route: string[] }): JSX.Element {
  const tab = first === "drills" || first === "matrix" ? first : "live";
  return (
    <>
      <Masthead>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([name, label]) => (
            <a
              key={name}
              href={name === "drills" ? drillAddress() : `#${name}`}
              aria-current={name === tab ? "page" : undefined}
            >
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
  if (data.kind === "course") return <CoursePage course={data.course} route={route} />;
  if (data.kind === "live") return <Lab setup={data.setup} route={route} />;
  return (
    <>
      <Masthead>
        <span class="where">{data.kind === "matrix" ? "Loss matrix report" : "Drill report"}</span>
      </Masthead>
      {data.kind === "story" && <StoryPlayer story={data.story} />}
      {data.kind === "suite" && <Suite suite={data.suite} opened={route[1]} />}
      {data.kind === "matrix" && <Matrix matrix={data.matrix} cell={route[1]} />}
    </>
  );
}
