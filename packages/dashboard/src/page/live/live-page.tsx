import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { partitionName } from "@tidemark/protocol";
import type { LiveSetup } from "../../model.ts";
import { ClusterPanel } from "../cluster/cluster-panel.tsx";
import { Card, pressedOnce, Problem } from "../controls.tsx";
import { classes, clockTime } from "../format.ts";
import { Ledger } from "../ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { post, type Act, type Attempt } from "../server.ts";
import { Timeline } from "../timeline.tsx";
import { Partitions } from "./overview.tsx";
import { Rewind } from "./rewind.tsx";
import { useLiveState, usePastFrame } from "./use-live.ts";
import { ProduceForm, TopicSettings } from "./write-bar.tsx";

const TIP =
  "Kill the leader, and watch the election. Or lose a record: choose acks=1, isolate the leader, and produce at once.";

function Browsing({ around, setAround }: { around: number; setAround: (offset?: number) => void }): JSX.Element {
  const [typed, type] = useState(String(around));
  useEffect(() => type(String(around)), [around]);
  return (
    <div class="tools browsing">
      <label>
        Around offset
        <input
          inputMode="numeric"
          value={typed}
          onInput={({ currentTarget: { value } }) => {
            type(value);
            if (/^\d{1,15}$/.test(value)) setAround(Number(value));
          }}
        />
      </label>
      <button class="primary" onClick={() => setAround(undefined)}>
        Back to the end
      </button>
    </div>
  );
}

export function LivePage({ setup, partition }: { setup: LiveSetup; partition: string | undefined }): JSX.Element {
  const [time, setTime] = useState<number>();
  const [around, setAround] = useState<number>();
  const [problem, setProblem] = useState<string>();
  const { state, isConnected } = useLiveState({ partition, around });
  const past = usePastFrame({ partition, around }, time);
  useEffect(() => setAround(undefined), [partition]);
  // The first partition to be shown goes into the address, so that a new topic does not take its place.
  // That happens once: another update may arrive before the page has heard of its new address.
  const first = state?.frame.pictures[0];
  useEffect(() => {
    if (!partition && first) location.replace(`#live/${partitionName(first)}`);
  }, [partition, first === undefined]);
  const lost = !isConnected && <Problem>The cluster does not answer. Reconnecting…</Problem>;
  if (!state) return <main class="live">{lost}</main>;

  const attempt: Attempt = (path, body) => {
    setTime(undefined);
    setProblem(undefined);
    post(path, body).catch((error: Error) => setProblem(error.message));
  };
  const act: Act = (name, ...args) => attempt("actions", { actions: [{ name, args }] });
  const frame = past ?? state.frame;
  const [picture, present] = [frame.pictures[0], state.frame.pictures[0]];
  const traffic = (
    <button {...pressedOnce(() => attempt("live/traffic", { on: !state.traffic }))}>
      {state.traffic ? "Pause" : "Start"} demo traffic
    </button>
  );
  const hasTopics = state.overview.partitions > 0;
  const absence = hasTopics
    ? `There is no ${partition ?? "such partition"}. Pick one under Partitions.`
    : "There is no topic yet";
  const browsing = around !== undefined && <Browsing around={around} setAround={setAround} />;
  return (
    <main class={classes("live", !isConnected && "disconnected")}>
      {lost}
      {isConnected && problem && (
        <Problem>
          {problem}
          <button class="quiet" aria-label="Dismiss" onClick={() => setProblem(undefined)}>
            ×
          </button>
        </Problem>
      )}
      <div class="column">
        <section class={classes("card picture", past && "past")} aria-label="Replicas">
          {picture ? (
            <ReplicaLogs
              key={partitionName(picture)}
              frame={frame}
              picture={picture}
              aside={browsing}
              act={past ? undefined : act}
              browse={setAround}
            />
          ) : (
            <div class="empty">
              <h2>{present ? "This partition did not exist yet" : absence}</h2>
              {!hasTopics && (
                <>
                  <p>
                    Point any Kafka client at <code>{setup.bootstrapServers}</code>, or let the demo make one.
                  </p>
                  {traffic}
                </>
              )}
            </div>
          )}
          <Rewind state={state} time={time} setTime={setTime} />
          {present && (
            <footer>
              <ProduceForm picture={present} />
              {picture && <TopicSettings picture={picture} attempt={past ? undefined : attempt} />}
            </footer>
          )}
        </section>
        <ClusterPanel frame={frame} setup={setup} act={act} />
      </div>
      <div class="column side">
        <Card title="Ledger" aside={present && traffic}>
          <Ledger ledger={state.ledger} />
        </Card>
        <Timeline
          entries={state.timeline}
          shown={time ?? Infinity}
          stamp={clockTime}
          show={setTime}
          tip={present && !state.timeline.some(({ tone }) => tone === "action") && TIP}
        />
        {hasTopics && <Partitions state={state} chosen={partition} />}
      </div>
    </main>
  );
}
