import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Settings } from "@tidemark/metadata";
import { isInternalTopic, partitionName } from "@tidemark/protocol";
import { seconds } from "@tidemark/wording";
import type { Catalogue, Message } from "../../model.ts";
import { INSTANT_MS } from "../../sandbox/model.ts";
import { ClusterPanel } from "../cluster/cluster-panel.tsx";
import { Card, Failure, pressedOnce } from "../controls/controls.tsx";
import { Timeline } from "../controls/timeline.tsx";
import { useWords } from "../language.ts";
import { Remedies } from "../ledger/ledger.tsx";
import { Partitions } from "../live/overview.tsx";
import { PictureCard, ProblemBanner, RunningLedger, TrafficButton } from "../live/shared-parts.tsx";
import { LIVE_WORDS } from "../live/words.ts";
import { MessageDetail } from "../messages/message-detail.tsx";
import { MessageList } from "../messages/message-list.tsx";
import { MESSAGE_WORDS } from "../messages/words.ts";
import { sandboxAddress } from "./address.ts";
import { ClientsCard } from "./clients-card.tsx";
import { SettingsCard } from "./settings-card.tsx";
import { TimeBar } from "./time-bar.tsx";
import { exactSeconds, type SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

function LedgerCard({ view }: { view: SandboxView }): JSX.Element {
  const { backend, attempt } = view;
  const { ledger, ending, atMs } = view.state;
  const words = useWords(SANDBOX_WORDS);
  const toggle = (): void => attempt(() => (ending ? backend.do("goBackTo", atMs) : backend.do("count")));
  // A remedy is tried at a new address, so that the browser's Back returns to the loss and to the other remedies.
  const tryIt = (set: Settings): void =>
    attempt(async () => location.assign(await sandboxAddress("sandbox", await backend.player.file(set), true)));
  const aside = (
    <button class={ending ? "" : "primary"} {...pressedOnce(toggle)}>
      {ending ? words.uncount : words.count}
    </button>
  );
  return (
    <Card title={useWords(LIVE_WORDS).ledger} aside={aside}>
      <RunningLedger view={view} />
      {!ending && ledger.lost + ledger.duplicated > 0 && <p class="hint">{words.countForRemedies}</p>}
      {ending?.accidents.map((problem) => (
        <Failure key={problem}>{problem}</Failure>
      ))}
      {ending?.isSearching ? (
        <p class="hint">{words.searching}</p>
      ) : (
        ending?.search && <Remedies ending={ending} tryIt={tryIt} />
      )}
    </Card>
  );
}

/**
 * The selected message is the one that the user picked, until time stops at another. It is looked up anew on each
 * render, since it may have arrived meanwhile.
 */
function useSelection({ state }: SandboxView, all: readonly Message[]): [Message | undefined, (one: Message) => void] {
  const [picked, pick] = useState<Message>();
  const arrived = state.frame.messages?.find(({ fate }) => fate === "arrived");
  useEffect(() => pick(arrived), [arrived?.id, state.playback.isPlaying || state.atMs]);
  const latest = state.messages.findLast(({ fate }) => fate === "arrived");
  return [picked ? (all.find(({ id }) => id === picked.id) ?? picked) : latest, pick];
}

export function SandboxBoard(props: {
  view: SandboxView;
  catalogue: Catalogue;
  isChallenge: boolean;
  isBusy: boolean;
  choose: (partition: string) => void;
  /** The header, which stands above the whole board. */
  children: ComponentChildren;
}): JSX.Element {
  const { view, catalogue, isChallenge } = props;
  const { backend, state, shown, time, attempt } = view;
  const [words, liveWords, messageWords] = [useWords(SANDBOX_WORDS), useWords(LIVE_WORDS), useWords(MESSAGE_WORDS)];
  const messages = [...state.messages, ...state.frame.messages!.filter(({ fate }) => fate === "travelling")];
  const [picked, select] = useSelection(view, messages);
  const selected = time === undefined ? picked : undefined;
  const stamp = (at: number): string => seconds(Math.max(0, at - state.startedAt));
  const picture = state.frame.pictures[0];
  // What is done in the sandbox becomes a drill, and a drill's steps cannot change the settings of Kafka's own topics.
  const isInternal = picture !== undefined && isInternalTopic(picture.topic);
  const routine = (
    <label class="hint">
      <input
        type="checkbox"
        checked={state.playback.showsRoutine}
        onChange={({ currentTarget: { checked } }) => void backend.play({ showsRoutine: checked })}
      />{" "}
      {words.routine}
    </label>
  );
  const fromHere = time !== undefined && <button onClick={() => attempt(async () => {})}>{words.fromHere}</button>;
  return (
    <main class="live sandbox" aria-busy={props.isBusy}>
      <ProblemBanner view={view} />
      {props.children}
      <TimeBar view={view} isBusy={props.isBusy} />
      <div class="column">
        <PictureCard
          view={view}
          rewind={{ stamp, children: fromHere || <TrafficButton view={view} /> }}
          form={{ answer: state.answer, ownAcks: state.acks, isAcksFixed: isChallenge }}
          hasFixedSettings={isChallenge || isInternal}
        >
          <h2>{liveWords.noSuch()}</h2>
        </PictureCard>
        <ClusterPanel frame={shown.frame} catalogue={catalogue} act={view.act} selection={{ selected, select }}>
          <MessageDetail message={selected}>
            {selected?.fate === "arrived" && selected.endedAt! <= state.atMs && (
              <button onClick={() => attempt(() => backend.do("goBackTo", selected.endedAt! - INSTANT_MS))}>
                {words.beforeIt}
              </button>
            )}
          </MessageDetail>
        </ClusterPanel>
        <ClientsCard view={view} hasTransactions={!isChallenge} />
        <SettingsCard view={view} names={isChallenge ? undefined : catalogue.settings} />
      </div>
      <div class="column side">
        <LedgerCard view={view} />
        <Card title={messageWords.messages} class="timeline messages" aside={routine}>
          {time === undefined ? (
            <MessageList messages={messages} selected={selected} select={select} stamp={exactSeconds} />
          ) : (
            <p class="hint">{words.noPastMessages}</p>
          )}
        </Card>
        <Timeline entries={state.timeline} shown={time ?? Infinity} stamp={stamp} show={view.setTime} />
        <Partitions state={shown} chosen={picture && partitionName(picture)} choose={props.choose} />
      </div>
    </main>
  );
}
