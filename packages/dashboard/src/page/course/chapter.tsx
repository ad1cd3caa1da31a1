// The frame of a lesson or an incident, and its scenes.
import type { ComponentChildren, JSX } from "preact";
import type { Settings } from "@tidemark/metadata";
import type { Incident, Lesson, Run } from "../../course/model.ts";
import { ClusterMap } from "../cluster/cluster-map.tsx";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { Figures } from "../ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { useArrowKeys, type Player } from "../story/use-player.ts";
import { Prose } from "./prose.tsx";
import { COURSE_WORDS } from "./words.ts";

export const focusOnNext = (): void => document.querySelector<HTMLElement>(".scenes .next")?.focus();

export function SettingList({ set }: { set: Settings }): JSX.Element {
  return (
    <span class="setting-list">
      {Object.entries(set).map(([name, value]) => (
        <code key={name}>{`${name}=${value}`}</code>
      ))}
    </span>
  );
}

/** The idea and the picture, with `children` as the guide beside them. */
export function ChapterLayout(props: {
  chapter: Lesson | Incident;
  label: string;
  player: Player;
  /** Given once its counts may be seen. */
  counted: Run | false;
  children: ComponentChildren;
}): JSX.Element {
  const { chapter, player, counted } = props;
  const words = useWords(COURSE_WORDS);
  const picture = player.frame.pictures[0]!;
  return (
    <main class="chapter">
      <header>
        <p class="eyebrow">{props.label}</p>
        <h1>{useWords(chapter.title)}</h1>
        <p>
          <Prose text={chapter.idea} />
        </p>
      </header>
      <div class="stage">
        <section class="card picture" aria-label={words.picture}>
          <ReplicaLogs frame={player.frame} picture={picture} isBrief />
        </section>
        <section class="card surroundings" aria-label={words.network}>
          <ClusterMap frame={player.frame} picture={picture} />
          {counted && <Figures ledger={counted.ledger} />}
        </section>
      </div>
      <section class="card guide" aria-label={words.guide}>
        {props.children}
      </section>
    </main>
  );
}

/** The scene on show, and the way to its neighbours. It goes no further than the step `limit`. */
export function Scenes(props: { chapter: Lesson | Incident; run: Run; player: Player; limit: number }): JSX.Element {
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
