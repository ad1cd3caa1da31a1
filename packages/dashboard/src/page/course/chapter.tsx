// The layout that lessons and incidents share, and the controls that step through their scenes.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { LedgerCounts } from "@tidemark/ledger";
import type { Settings } from "@tidemark/metadata";
import type { ChapterFile } from "../../course/chapter-file.ts";
import type { ChapterRun } from "../../course/model.ts";
import type { Message, Picture } from "../../model.ts";
import { ClusterMap } from "../cluster/cluster-map.tsx";
import { classes } from "../format.ts";
import { termOfSetting } from "../glossary/glossary.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import { Figures } from "../ledger/ledger.tsx";
import { MessageDetail } from "../messages/message-detail.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { useArrowKeys, type Player } from "../story/use-player.ts";
import { Marked, Prose } from "./prose.tsx";
import { COURSE_WORDS } from "./words.ts";

export const focusOnNext = (): void => document.querySelector<HTMLElement>(".scenes .next")?.focus();

/**
 * Lists the settings of the run that is shown, with `children` as the heading. Pressing a name explains the setting.
 */
export function RunSettings(props: {
  settings: Settings;
  changed: Settings;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="run-settings">
      <p>{props.children}</p>
      <ul>
        {Object.entries(props.settings).map(([name, value]) => (
          <li key={name} class={classes(name in props.changed && "changed")}>
            <Term id={termOfSetting(name)!} />
            <code>={value}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Says what the drill's consumers read, which the logs alone do not show. */
function Reads({
  ledger: { abortedRead, readTwice },
  picture,
}: {
  ledger: LedgerCounts;
  picture: Picture;
}): JSX.Element | null {
  const words = useWords(COURSE_WORDS);
  if (readTwice === undefined) return null;
  const { records } = picture.rows.find(({ role }) => role === "leader")!;
  const aborted = records.filter(({ marks }) => marks?.includes("aborted")).length;
  return (
    <p class={classes("reads", (abortedRead ?? readTwice) > 0 ? "warning" : "good")}>
      <Marked text={abortedRead === undefined ? words.readTwice(readTwice) : words.abortedRead(abortedRead, aborted)} />
    </p>
  );
}

function Idea({ chapter, label }: { chapter: ChapterFile; label: string }): JSX.Element {
  return (
    <header>
      <p class="eyebrow">{label}</p>
      <h1>{useWords(chapter.title)}</h1>
      <p>
        <Prose text={chapter.idea} />
      </p>
    </header>
  );
}

/** Shows a chapter while its run is still being simulated, so that its opening text can be read meanwhile. */
export function Pending(props: { chapter: ChapterFile; label: string; failure: Error | undefined }): JSX.Element {
  const { failure } = props;
  const words = useWords(COURSE_WORDS);
  return (
    <main class="chapter">
      <Idea {...props} />
      <p class={failure ? "stage failure" : "stage hint"} role={failure ? "alert" : "status"}>
        {failure?.message ?? words.running}
      </p>
    </main>
  );
}

/** Lays out the chapter's opening text and the picture, with `children` as the guide beside them. */
export function ChapterLayout(props: {
  chapter: ChapterFile;
  label: string;
  player: Player;
  /** The run, from the time at which the learner may see its counts. */
  countedRun: ChapterRun | false;
  children: ComponentChildren;
}): JSX.Element {
  const { chapter, player, countedRun } = props;
  const words = useWords(COURSE_WORDS);
  const { messages, pictures } = player.frame;
  const picture = pictures[0]!;
  const [picked, select] = useState<Message>();
  const selected = messages?.find((one) => one === picked) ?? messages?.find(({ fate }) => fate === "arrived");
  return (
    <main class="chapter">
      <Idea chapter={chapter} label={props.label} />
      <div class="stage">
        <section class="card picture" aria-label={words.picture}>
          <ReplicaLogs frame={player.frame} picture={picture} isBrief />
          {countedRun && <Reads ledger={countedRun.ledger} picture={picture} />}
        </section>
        <section class={classes("card surroundings", messages && "with-messages")} aria-label={words.network}>
          <ClusterMap frame={player.frame} picture={picture} selection={messages && { selected, select }} />
          {selected && <MessageDetail message={selected} />}
          {countedRun && <Figures ledger={countedRun.ledger} />}
        </section>
      </div>
      <section class="card guide" aria-label={words.guide}>
        {props.children}
      </section>
    </main>
  );
}

/** Shows the current scene's caption, with Back and Next. Next goes no further than the step `limit`. */
export function Scenes(props: { chapter: ChapterFile; run: ChapterRun; player: Player; limit: number }): JSX.Element {
  const { chapter, run, player, limit } = props;
  const { step, isPlaying } = player;
  const words = useWords(COURSE_WORDS);
  const scene = chapter.scenes[step - 1];
  const back = (): void => player.jump(step - 1);
  const next = (): void => (step < limit ? player.next() : player.jump(step));
  useArrowKeys(back, next);
  return (
    <div class="scenes">
      <p aria-live="polite">{scene ? <Prose text={scene} /> : step === 0 ? words.start : words.mended}</p>
      <ol aria-hidden="true">
        {run.stepEnds.map((_, index) => (
          <li key={index} class={classes(index <= step && "reached", index === step && isPlaying && "playing")} />
        ))}
      </ol>
      <button aria-disabled={step === 0} onClick={back}>
        {words.back}
      </button>
      <button class={step < limit ? "primary next" : "next"} aria-disabled={step >= limit} onClick={next}>
        {words.next}
      </button>
    </div>
  );
}
