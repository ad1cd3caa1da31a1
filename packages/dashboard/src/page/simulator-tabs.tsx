// The tabs that run on the page's own worker: the sandbox, the drills and the matrix. `up` and the course both have
// them.
import type { JSX } from "preact";
import type { Catalogue } from "../model.ts";
import { LanguageContext } from "./language.ts";
import { TABS, type Tab } from "./masthead.tsx";
import { SandboxPage } from "./sandbox/sandbox-page.tsx";
import { DrillsPage } from "./story/drills-page.tsx";
import { MatrixPage } from "./story/matrix.tsx";

export const isSimulatorTab = (name: string | undefined): name is Tab => Object.hasOwn(TABS.en, name ?? "");

export function SimulatorTab(props: { catalogue: Catalogue; route: string[]; hasProcesses: boolean }): JSX.Element {
  const { catalogue, hasProcesses } = props;
  const [tab, ...details] = props.route;
  if (tab === "sandbox") return <SandboxPage catalogue={catalogue} path="sandbox" />;
  return (
    <LanguageContext.Provider value="en">
      {tab === "drills" ? (
        <DrillsPage drills={catalogue.drills} route={details} hasProcesses={hasProcesses} />
      ) : (
        <MatrixPage cell={details[0]} />
      )}
    </LanguageContext.Provider>
  );
}
