import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DrillRequest, Story } from "../../model.ts";
import { follow } from "../server.ts";
import { drillAddress } from "./drill-address.ts";
import { StoryPlayer } from "./story-player.tsx";

/** Has the server run a drill, and shows the recording as it grows. */
export function DrillRun({ request, aside }: { request: DrillRequest; aside: ComponentChildren }): JSX.Element {
  const [story, setStory] = useState<Story>();
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    const leaving = new AbortController();
    follow("live/drill", request, leaving.signal, setStory).catch((error: Error) => setFailure(error.message));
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
          <p class="failure" role="alert">
            {failure}
          </p>
          <a href={drillAddress()}>All drills</a>
        </>
      )}
    </main>
  );
}
