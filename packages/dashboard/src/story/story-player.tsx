import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ClusterMap } from "../cluster/cluster-map.tsx";
import { Card, Choice } from "../controls.tsx";
import { counted, number, partitionName, seconds } from "../format.ts";
import type { Story, StoryEnding } from "../index.ts";
import { Ledger } from "../ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { Scrubber, Timeline } from "../timeline.tsx";
import { StepList, Stepper } from "./steps.tsx";

/** A step is played as a short film of its frames. */
const [FRAME_MS, FILM_MS] = [350, 2500];

interface Position {
  readonly step: number;
  /** The time of the frame on show. */
  readonly time: number;
  readonly isPlaying?: boolean;
}

function usePlayer({ frames, stepEnds }: Story, startsAtEnd: boolean): [Position, (to: Position) => void] {
  const first = startsAtEnd ? stepEnds.length - 1 : 0;
  const [position, move] = useState<Position>({ step: first, time: stepEnds[first]! });
  const { step, time, isPlaying } = position;
  const end = stepEnds[step]!;
  useEffect(() => {
    if (!isPlaying) return undefined;
    const film = frames.filter((frame) => frame.time > (stepEnds[step - 1] ?? 0) && frame.time <= end);
    const stride = Math.ceil((film.length * FRAME_MS) / FILM_MS);
    const next = film.filter((frame) => frame.time > time)[stride - 1]?.time ?? end;
    const wait = time === stepEnds[step - 1] ? 0 : FRAME_MS;
    const timer = setTimeout(() => move({ step, time: next, isPlaying: next < end }), wait);
    return () => clearTimeout(timer);
  }, [position]);
  return [position, move];
}

function Verdict({ ending: { ledger, problems } }: { ending: StoryEnding }): JSX.Element {
  if (problems.length > 0) return <span class="badge warning">did not run as written</span>;
  const lost = `${number(ledger.lost)} of ${counted(ledger.acked, "acknowledged record")} lost`;
  return ledger.lost > 0 ? <span class="badge bad">{lost}</span> : <span class="badge good">nothing lost</span>;
}

export interface StoryPlayerProps {
  /** It may still be growing. */
  readonly story: Story;
  /** Begin at the first step, and keep the outcome for the last. */
  readonly isLesson?: boolean;
  readonly aside?: ComponentChildren;
}

export function StoryPlayer({ story, isLesson = false, aside }: StoryPlayerProps): JSX.Element {
  const { frames, steps, stepEnds, ending } = story;
  const [{ step, time }, move] = usePlayer(story, !isLesson);
  const [chosen, choose] = useState<string>();
  const indexAt = (at: number): number =>
    Math.max(
      0,
      frames.findLastIndex((frame) => frame.time <= at),
    );
  const frame = frames[indexAt(time)]!;
  const picture = frame.pictures.find((one) => partitionName(one) === chosen) ?? frame.pictures[0];
  const name = picture && partitionName(picture);
  const isLast = step === steps.length - 1;
  const isRecorded = (index: number): boolean => index >= 0 && index < stepEnds.length;

  const jump = (to: number): void => {
    if (isRecorded(to)) move({ step: to, time: stepEnds[to]! });
  };
  const next = (): void => {
    if (isRecorded(step + 1)) move({ step: step + 1, time: stepEnds[step]!, isPlaying: true });
  };
  const seek = (to: number): void => {
    const during = stepEnds.findIndex((end) => end >= to);
    move({ step: during < 0 ? stepEnds.length - 1 : during, time: to });
  };
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.target instanceof HTMLInputElement || event.altKey || event.metaKey) return;
      if (event.key === "ArrowRight" || event.key === "PageDown") next();
      else if (event.key === "ArrowLeft" || event.key === "PageUp") jump(step - 1);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const stamp = (at: number): string => seconds(Math.max(0, at - frames[0]!.time));
  const timeline = story.timeline.filter((entry) => (entry.partition ?? name) === name);
  const showsOutcome = ending && (isLast || !isLesson);
  const partitions = frame.pictures.length > 1 && (
    <Choice label="Partition" options={frame.pictures.map(partitionName)} value={name!} onChange={choose} />
  );
  return (
    <main class="story">
      <header class="title">
        <div>
          <h1>
            {story.name} {showsOutcome && <Verdict ending={ending} />}
          </h1>
          <p>{story.about}</p>
        </div>
        {aside}
      </header>
      <div class="column">
        <section class="card picture" aria-label="Replicas">
          <Stepper story={story} step={step} jump={jump} next={next} />
          {picture && <ReplicaLogs key={name} nodes={frame.nodes} picture={picture} aside={partitions} />}
          <div class="tools rewind">
            <time>{stamp(frame.time)}</time>
            <Scrubber
              min={0}
              max={frames.length - 1}
              step={1}
              value={indexAt(time)}
              valueText={stamp(frame.time)}
              marks={timeline.map(({ shownAt, tone }) => ({ at: indexAt(shownAt), tone }))}
              onChange={(index) => seek(frames[index]!.time)}
            />
          </div>
        </section>
        <div class="outcome">
          <Card title="Cluster">
            <ClusterMap frame={frame} picture={picture} />
          </Card>
          {showsOutcome ? (
            <Card title="Ledger" aside={<span class="hint">Rules: {ending.rules}</span>}>
              {ending.problems.map((problem) => (
                <p key={problem} class="failure">
                  {problem}
                </p>
              ))}
              <Ledger ledger={ending.ledger} />
              {story.lesson && <p class="lesson">{story.lesson}</p>}
            </Card>
          ) : (
            <Card title="Lesson" aside={<span class="hint">The ledger is counted at the last step</span>}>
              <p class="lesson">{story.lesson || story.about}</p>
            </Card>
          )}
        </div>
      </div>
      <div class="column side">
        <StepList story={story} step={step} jump={jump} />
        <Timeline
          entries={isLesson ? timeline.filter(({ shownAt }) => shownAt <= stepEnds[step]!) : timeline}
          shown={time}
          stamp={stamp}
          show={seek}
        />
      </div>
    </main>
  );
}
