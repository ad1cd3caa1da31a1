import type { JSX } from "preact";
import type { PageData } from "../page-data.ts";
import { useRoute } from "./browser/route.ts";
import { CoursePage } from "./course/course-page.tsx";
import { LivePage } from "./live/live-page.tsx";
import { Masthead, Tabs } from "./masthead.tsx";
import { isSimulatorTab, SimulatorTab } from "./simulator-tabs.tsx";
import { Matrix } from "./story/matrix.tsx";
import { StoryPlayer } from "./story/story-player.tsx";
import { Suite } from "./story/suite.tsx";

function UpPage({ setup, catalogue, route }: Extract<PageData, { kind: "live" }> & { route: string[] }): JSX.Element {
  const tab = isSimulatorTab(route[0]) ? route[0] : undefined;
  return (
    <>
      <Masthead>
        <Tabs first={{ href: "#live", label: "Live cluster" }} current={tab} />
        <span class="where">
          {!tab && (
            <>
              {setup.rules} · <code title="Bootstrap servers">{setup.bootstrapServers}</code>
            </>
          )}
        </span>
      </Masthead>
      {tab ? (
        <SimulatorTab catalogue={catalogue} route={route} hasProcesses />
      ) : (
        <LivePage setup={setup} catalogue={catalogue} partition={route[1]} />
      )}
    </>
  );
}

export function App({ data }: { data: PageData }): JSX.Element {
  const route = useRoute();
  if (data.kind === "course") return <CoursePage {...data} route={route} />;
  if (data.kind === "live") return <UpPage {...data} route={route} />;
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
