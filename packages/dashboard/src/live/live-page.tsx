import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ClusterPanel, type Act } from "../cluster/node-actions.tsx";
import { Card, Problem } from "../controls.tsx";
import { classes, clockTime, partitionName } from "../format.ts";
import type { LiveSetup, LiveState } from "../index.ts";
import { Ledger } from "../ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { post } from "../server.ts";
import { Scrubber, Timeline } from "../timeline.tsx";
import { Partitions } from "./overview.tsx";
import { useLiveState, usePastFrame } from "./use-live.ts";
import { ProduceForm, TopicSettings, type Attempt } from "./write-bar.tsx";

const SCRUB_STEP_MS = 250;
/** The slider spans this long, unless an older line of the timeline is picked. */
const SCRUB_SPAN_MS = 180_000;

const TIP =
  "Kill the leader, and watch the election. Or lose a record: choose acks=1, isolate the leader, and produce at once.";

function Rewind(props: { state: LiveState; time: number | undefined; setTime(time?: number): void }): JSX.Element {
  const { state, time } = props;
  // The range stands still during a look back, or the handle would creep under the pointer.
  const [heldAt, hold] = useState(state.frame.time);
  useEffect(() => hold(state.frame.time), [time === undefined]);
  const max = time === undefined ? state.frame.time : Math.max(heldAt, time);
  const from = Math.min(time ?? max, Math.max(state.historyFrom, max - SCRUB_SPAN_MS));
  const label = time === undefined ? "Now" : clockTime(time);
  return (
    <div class="tools rewind">
      <time>{label}</time>
      <Scrubber
        min={max - Math.ceil((max - from) / SCRUB_STEP_MS) * SCRUB_STEP_MS}
        max={max}
        step={SCRUB_STEP_MS}
        value={time ?? max}
        valueText={label}
        marks={state.timeline.map(({ shownAt, tone }) => ({ at: shownAt, tone }))}
        onChange={(value) => props.setTime(value >= max ? undefined : value)}
      />
      <button class={time === undefined ? "is-live" : "primary"} onClick={() => props.setTime()}>
        {time === undefined ? "● Live" : "Back to now"}
      </button>
    </div>
  );
}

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
    <button onClick={() => attempt("live/traffic", { on: !state.traffic })}>
      {state.traffic ? "Pause" : "Start"} demo traffic
    </button>
  );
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
              nodes={frame.nodes}
              picture={picture}
              aside={browsing}
              act={past ? undefined : act}
              browse={setAround}
            />
          ) : (
            <div class="empty">
              <h2>{present ? "This partition did not exist yet" : "There is no topic yet"}</h2>
              {!present && (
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
              <TopicSettings picture={present} attempt={attempt} />
            </footer>
          )}
        </section>
        <ClusterPanel frame={frame} actions={setup.actions} act={act} />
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
        {present && <Partitions state={state} chosen={partitionName(present)} />}
      </div>
    </main>
  );
}
