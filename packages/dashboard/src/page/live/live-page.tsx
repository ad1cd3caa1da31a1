import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { partitionName } from "@tidemark/protocol";
import type { Catalogue, LiveSetup } from "../../model.ts";
import { upBackend } from "../backends/up-backend.ts";
import { useBackend } from "../backends/use-backend.ts";
import { ClusterPanel } from "../cluster/cluster-panel.tsx";
import { Card, Problem } from "../controls/controls.tsx";
import { Timeline } from "../controls/timeline.tsx";
import { classes, clockTime } from "../format.ts";
import { Partitions } from "./overview.tsx";
import { PictureCard, ProblemBanner, RunningLedger, TrafficButton } from "./shared-parts.tsx";
import { LIVE_WORDS } from "./words.ts";

const TIP =
  "Kill the leader, and watch the election. Or lose a record: choose acks=1, isolate the leader, and press P at once to produce.";

export function LivePage(props: {
  setup: LiveSetup;
  catalogue: Catalogue;
  partition: string | undefined;
}): JSX.Element {
  const { setup, catalogue, partition } = props;
  const [backend] = useState(() => upBackend(setup));
  const view = useBackend(backend, partition);
  const { state, shown, isConnected, canAct, time } = view;
  // The first partition to be shown goes into the address, so that a new topic does not take its place. The effect must
  // run only once, since another update may arrive before the page has heard of its new address.
  const first = state?.frame.pictures[0];
  useEffect(() => {
    if (!partition && first) location.replace(`#live/${partitionName(first)}`);
  }, [partition, first === undefined]);
  const lost = !isConnected && <Problem>The cluster does not answer. Reconnecting…</Problem>;
  if (!state || !shown) return <main class="live">{lost}</main>;

  const hasTopics = state.overview.partitions > 0;
  return (
    <main class={classes("live", !isConnected && "disconnected")}>
      {lost || <ProblemBanner view={view} />}
      <div class="column">
        <PictureCard view={view} rewind={{ stamp: clockTime }}>
          <h2>{hasTopics ? LIVE_WORDS.en.noSuch(partition) : "There is no topic yet"}</h2>
          {!hasTopics && (
            <>
              <p>
                Point any Kafka client at <code>{setup.bootstrapServers}</code>, or let the demo make one.
              </p>
              <TrafficButton view={view} />
            </>
          )}
        </PictureCard>
        <ClusterPanel frame={shown.frame} catalogue={catalogue} act={canAct ? view.act : undefined} />
      </div>
      <div class="column side">
        <Card title="Ledger" aside={first && <TrafficButton view={view} />}>
          <RunningLedger view={view} />
        </Card>
        <Timeline
          entries={state.timeline}
          shown={time ?? Infinity}
          stamp={clockTime}
          show={view.setTime}
          tip={first && !state.timeline.some(({ tone }) => tone === "action") && TIP}
        />
        {hasTopics && <Partitions state={shown} chosen={partition} />}
      </div>
    </main>
  );
}
