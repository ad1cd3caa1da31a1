// The parts that the live view and the sandbox both put on their pages.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isInternalTopic } from "@tidemark/protocol";
import type { LiveState } from "../../model.ts";
import type { BackendView } from "../backends/use-backend.ts";
import { pressedOnce, Problem } from "../controls/controls.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { Ledger } from "../ledger/ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { Rewind, type RewindProps } from "./rewind.tsx";
import { LIVE_WORDS } from "./words.ts";
import { ProduceForm, TopicSettings, type ProduceFormProps } from "./write-bar.tsx";

function Browsing({ around, setAround }: { around: number; setAround: (offset?: number) => void }): JSX.Element {
  const words = useWords(LIVE_WORDS);
  const [typed, type] = useState(String(around));
  useEffect(() => type(String(around)), [around]);
  return (
    <div class="tools browsing">
      <label>
        {words.aroundOffset}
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
        {words.backToEnd}
      </button>
    </div>
  );
}

export function ProblemBanner({ view: { problem, setProblem } }: { view: BackendView }): JSX.Element | null {
  const words = useWords(LIVE_WORDS);
  if (problem === undefined) return null;
  return (
    <Problem>
      {problem}
      <button class="quiet" aria-label={words.dismiss} onClick={() => setProblem(undefined)}>
        ×
      </button>
    </Problem>
  );
}

/**
 * The partition that a new client uses: the one in the picture or, if that belongs to Kafka's own topics, the first
 * other.
 */
export function partitionForClients({ frame, overview }: LiveState): { topic: string; partition: number } | undefined {
  return [...frame.pictures, ...overview.tiles].find(({ topic }) => !isInternalTopic(topic));
}

export function TrafficButton({ view: { backend, state, canAct, attempt } }: { view: BackendView }): JSX.Element {
  const { traffic } = state!;
  const toggle = (): void => attempt(() => backend.setTraffic(!traffic, partitionForClients(state!)?.topic));
  return (
    <button disabled={!canAct} {...pressedOnce(toggle)}>
      {useWords(LIVE_WORDS).traffic(traffic)}
    </button>
  );
}

/** Past moments have no ledger. While one is shown, this says that the counts are those of the present. */
export function RunningLedger({ view }: { view: BackendView }): JSX.Element {
  const words = useWords(LIVE_WORDS);
  return (
    <>
      {view.time !== undefined && <p class="caveat">{words.ledgerIsNow}</p>}
      <Ledger ledger={view.state!.ledger} />
    </>
  );
}

/** One partition's picture, the slider into its past, and the controls that write to it. */
export function PictureCard(props: {
  view: BackendView;
  rewind: Pick<RewindProps, "stamp" | "children">;
  form?: Pick<ProduceFormProps, "answer" | "ownAcks" | "isAcksFixed">;
  hasFixedSettings?: boolean;
  /** Shown while the partition does not exist. */
  children: ComponentChildren;
}): JSX.Element {
  const { view } = props;
  const { backend, canAct, around, setAround, attempt } = view;
  const words = useWords(LIVE_WORDS);
  const [state, { frame }] = [view.state!, view.shown!];
  const [picture, present] = [frame.pictures[0], state.frame.pictures[0]];
  const isInternal = present !== undefined && isInternalTopic(present.topic);
  const canConfigure = canAct && !props.hasFixedSettings;
  const configure = (name: string, value: string): void =>
    attempt(() => backend.configure(picture!.topic, name, value));
  return (
    <section class={classes("card picture", view.time !== undefined && "past")} aria-label={words.replicas}>
      {picture ? (
        <ReplicaLogs
          key={`${picture.topicId}/${picture.partition}`}
          frame={frame}
          picture={picture}
          aside={around !== undefined && <Browsing around={around} setAround={setAround} />}
          act={canAct ? view.act : undefined}
          browse={setAround}
        />
      ) : (
        <div class="empty">{present ? <h2>{words.notYet}</h2> : props.children}</div>
      )}
      <Rewind view={view} {...props.rewind} />
      {present && (
        <footer>
          {isInternal ? (
            <p class="hint">{words.internal}</p>
          ) : (
            <ProduceForm picture={present} view={view} {...props.form} />
          )}
          {picture && <TopicSettings picture={picture} configure={canConfigure ? configure : undefined} />}
        </footer>
      )}
    </section>
  );
}
