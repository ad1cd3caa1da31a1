import { proxy } from "comlink";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DrillProgress, DrillRequest, Story } from "../../story/model.ts";
import { follow } from "../backends/server.ts";
import { startSimulator } from "../backends/simulator.ts";
import { Failure } from "../controls/controls.tsx";
import { drillAddress } from "./drill-address.ts";
import { StoryPlayer } from "./story-player.tsx";

/** `up` runs a drill on real processes. All else, the search for remedies too, is done in the page's worker. */
async function run(
  request: DrillRequest,
  simulate: boolean,
  signal: AbortSignal,
  show: (story: Story) => void,
): Promise<void> {
  const simulator = startSimulator(signal);
  const { story, harm } = await new Promise<DrillProgress>((resolve, reject) => {
    const take = (progress: DrillProgress): void => (progress.harm ? resolve(progress) : show(progress.story));
    (simulate ? simulator.runDrill(request, proxy(take)) : follow("live/drill", request, signal, take)).catch(reject);
  });
  const ending = story.ending!;
  if (harm!.remedySearch.outcome !== "not-run") return show(story);
  show({ ...story, ending: { ...ending, search: "Trying other settings…" } });
  const remedies = await simulator.findRemedies(request, harm!).catch(({ message }: Error) => ({ search: message }));
  show({ ...story, ending: { ...ending, ...remedies } });
}

/** Runs a drill, and shows the recording as it grows. */
export function DrillRun(props: { request: DrillRequest; simulate: boolean; aside: ComponentChildren }): JSX.Element {
  const { request, simulate, aside } = props;
  const [story, setStory] = useState<Story>();
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    const leaving = new AbortController();
    run(request, simulate, leaving.signal, setStory).catch((error: Error) => setFailure(error.message));
    return () => leaving.abort();
  }, []);
  if (story) return <StoryPlayer story={story} aside={aside} failure={failure} isLesson />;
  return (
    <main class="empty">
      <h2>{request.name}</h2>
      {failure === undefined ? (
        <p role="status">Starting a cluster for this drill…</p>
      ) : (
        <>
          <Failure>{failure}</Failure>
          <a href={drillAddress()}>All drills</a>
        </>
      )}
    </main>
  );
}
