import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { seconds } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import type { Picture, Story } from "../../model.ts";
import { ClusterMap } from "../cluster/cluster-map.tsx";
import { Card, Choice } from "../controls.tsx";
import { AppLedger, Ledger, Remedies } from "../ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { Scrubber, Timeline } from "../timeline.tsx";
import { StepList, Stepper } from "./steps.tsx";
import { frameIndexAt, useArrowKeys, usePlayer } from "./use-player.ts";
import { Verdict } from "./verdict.tsx";

export interface StoryPlayerProps {
  /** It may still be growing. */
  readonly story: Story;
  /** Why it will grow no more. */
  readonly failure?: string;
  /** Keep the outcome for the last step. */
  readonly isLesson?: boolean;
  readonly aside?: ComponentChildren;
}

/** The picture on show, and the control that chooses it where there are several. */
function usePartition(label: string, pictures: readonly Picture[]): [Picture | undefined, JSX.Element | false] {
  const [chosen, choose] = useState<string>();
  const picture = pictures.find((one) => partitionName(one) === chosen) ?? pictures[0];
  const options = pictures.map(partitionName);
  return [
    picture,
    options.length > 1 && <Choice label={label} options={options} value={partitionName(picture!)} onChange={choose} />,
  ];
}

export function StoryPlayer({ story, failure, isLesson = false, aside }: StoryPlayerProps): JSX.Element {
  const { frames, steps, stepEnds, ending } = story;
  const { step, time, frame, jump, next, seek } = usePlayer(story);
  useArrowKeys(() => jump(step - 1), next);
  const indexAt = (at: number): number => frameIndexAt(frames, at);
  const isOutput = ({ topic }: Picture): boolean => story.outputTopics?.includes(topic) === true;
  const [picture, partitions] = usePartition(
    "Partition",
    frame.pictures.filter((one) => !isOutput(one)),
  );
  const [output, outputPartitions] = usePartition("Output partition", frame.pictures.filter(isOutput));
  const name = picture && partitionName(picture);
  const isLast = step === steps.length - 1;
  const problems = [...(ending?.problems ?? []), ...(failure === undefined ? [] : [failure])];

  const stamp = (at: number): string => seconds(Math.max(0, at - (story.startedAt ?? frames[0]!.time)));
  const timeline = story.timeline.filter((entry) =>
    [undefined, name, output && partitionName(output)].includes(entry.partition),
  );
  const showsOutcome = ending && (isLast || !isLesson);
  return (
    <main class="story">
      <header class="title">
        <div>
          <h1>
            {story.name}{" "}
            {problems.length > 0 ? <span class="badge bad">failed</span> : showsOutcome && <Verdict ending={ending} />}
          </h1>
          <p>{story.about}</p>
          {problems.map((problem) => (
            <p key={problem} class="failure" role="alert">
              {problem}
            </p>
          ))}
        </div>
        {aside}
      </header>
      <div class="column">
        <section class="card picture" aria-label="Replicas">
          <Stepper story={story} step={step} jump={jump} next={next} isBrokenOff={failure !== undefined} />
          {picture && <ReplicaLogs key={name} frame={frame} picture={picture} aside={partitions} />}
          {output && (
            <div class="card picture output-topic" role="group" aria-label="Output topic">
              <ReplicaLogs
                key={partitionName(output)}
                frame={frame}
                picture={output}
                aside={outputPartitions}
                isBrief
              />
            </div>
          )}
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
              {ending.apps.map((app) => (
                <AppLedger key={app.name} app={app} />
              ))}
              <Ledger ledger={ending.ledger} isCommand={ending.isCommand} />
              <p class="hint">{ending.holdsFor}</p>
              {ending.search && failure === undefined && <Remedies ending={ending} />}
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
