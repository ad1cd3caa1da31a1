import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Choice, Problem } from "../controls.tsx";
import type { LiveSetup, Story } from "../index.ts";
import { follow } from "../server.ts";
import { StoryPlayer } from "./story-player.tsx";

const PLACES = ["real processes", "the simulator"] as const;

interface Run {
  readonly name: string;
  readonly simulate: boolean;
  readonly contrast: number | undefined;
}

function DrillRun({ run, aside }: { run: Run; aside: JSX.Element }): JSX.Element {
  const [story, setStory] = useState<Story>();
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    const leaving = new AbortController();
    follow("live/drill", run, leaving.signal, setStory).catch((error: Error) => setProblem(error.message));
    return () => leaving.abort();
  }, []);
  return (
    <>
      {problem && <Problem>{problem}</Problem>}
      {story ? (
        <StoryPlayer story={story} aside={aside} isLesson />
      ) : (
        <main class="empty">
          <h2>{run.name}</h2>
          {problem ? <a href="#drills">All drills</a> : <p role="status">Starting a cluster for this drill…</p>}
        </main>
      )}
    </>
  );
}

export function DrillsPage({ drills, route }: { drills: LiveSetup["drills"]; route: string[] }): JSX.Element {
  const [name, contrast] = route;
  const [place, setPlace] = useState<(typeof PLACES)[number]>(PLACES[0]);
  const where = <Choice label="Run on" options={PLACES} value={place} onChange={setPlace} />;
  if (name) {
    const run = { name, simulate: place === "the simulator", contrast: contrast ? Number(contrast) : undefined };
    const contrasts = drills.find((drill) => drill.name === name)?.contrasts ?? [];
    const aside = (
      <div class="tools">
        {contrasts.length > 0 && (
          <label>
            Settings
            <select
              value={contrast ?? ""}
              onChange={(event) => (location.hash = `drills/${name}/${event.currentTarget.value}`)}
            >
              <option value="">as written</option>
              {contrasts.map((settings, index) => (
                <option key={settings} value={index}>
                  {settings}
                </option>
              ))}
            </select>
          </label>
        )}
        {where}
      </div>
    );
    return <DrillRun key={JSON.stringify(run)} run={run} aside={aside} />;
  }
  return (
    <main class="page">
      <header class="title">
        <div>
          <h1>Drills</h1>
          <p>
            Each tells one failure, step by step, on a cluster of its own. A good first one is{" "}
            <a href="#drills/lonely-leader">lonely-leader</a>.
          </p>
        </div>
        {where}
      </header>
      <ul class="drills">
        {drills.map((drill) => (
          <li key={drill.name}>
            <a class="card" href={`#drills/${drill.name}`}>
              <h2>{drill.name}</h2>
              <p>{drill.about}</p>
            </a>
          </li>
        ))}
      </ul>
    </main>
  );
}
