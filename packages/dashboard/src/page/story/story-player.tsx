import type { ComponentChildren, JSX } from "preact";
import { partitionName } from "@tidemark/protocol";
import { seconds } from "@tidemark/wording";
import type { Story } from "../../story/model.ts";
import { parameter, setParameter } from "../browser/route.ts";
import { ClusterMap } from "../cluster/cluster-map.tsx";
import { Card, Choice, Failure } from "../controls/controls.tsx";
import { Scrubber, Timeline } from "../controls/timeline.tsx";
import { AppLedger, Ledger, Remedies } from "../ledger/ledger.tsx";
import { ReplicaLogs } from "../picture/replica-logs.tsx";
import { StepList, Stepper } from "./steps.tsx";
import { frameIndexAt, useArrowKeys, usePlayer } from "./use-player.ts";

interface StoryPlayerProps {
  /** The story may still be growing. */
  readonly story: Story;
  /** Why the run was broken off, if it was. */
  readonly failure?: string;
  /** If true, the player begins at the start, and hides the outcome until the last step. */
  readonly isLesson?: boolean;
  readonly aside?: ComponentChildren;
}

/** Returns the partition that the address names under `key` and, if there are several, the control that chooses one. */
function choosePartition(
  label: string,
  key: string,
  names: readonly string[],
): [string | undefined, JSX.Element | false] {
  const name = names.find((one) => one === parameter(key)) ?? names[0];
  const choose = (chosen: string): void => setParameter(key, chosen);
  return [name, names.length > 1 && <Choice label={label} options={names} value={name!} onChange={choose} />];
}

/** A report opens where there is most to see: at the step that stopped the run, or else at the outcome. */
function mostTelling({ steps }: Story): number {
  return steps.at(-2)!.hasFailed ? steps.length - 2 : steps.length - 1;
}

export function StoryPlayer({ story, failure, isLesson = false, aside }: StoryPlayerProps): JSX.Element {
  const { frames, steps, stepEnds, ending } = story;
  const { step, time, frame, jump, next, seek } = usePlayer(story, Infinity, isLesson ? 0 : mostTelling(story));
  useArrowKeys(() => jump(step - 1), next);
  const indexAt = (at: number): number => frameIndexAt(frames, at);
  const { inputs, outputs, all } = story.partitions;
  const [name, partitions] = choosePartition("Partition", "partition", inputs);
  const [outputName, outputPartitions] = choosePartition("Output partition", "output", outputs);
  const [picture, output] = [name, outputName].map((one) => frame.pictures.find((it) => partitionName(it) === one));
  const shown = inputs.length + outputs.length;
  const isLast = step === steps.length - 1;
  const problems = [...(ending?.problems ?? []), ...(failure === undefined ? [] : [failure])];

  const stamp = (at: number): string => seconds(Math.max(0, at - (story.startedAt ?? frames[0]!.time)));
  const timeline = story.timeline.filter((entry) => [undefined, name, outputName].includes(entry.partition));
  const showsOutcome = ending && (isLast || !isLesson);
  const verdict = problems.length > 0 ? { text: "failed", tone: "bad" } : showsOutcome && ending.verdict;
  return (
    <main class="story">
      <header class="title">
        <div>
          <h1>
            {story.name} {verdict && <span class={`badge ${verdict.tone}`}>{verdict.text}</span>}
          </h1>
          <p>{story.caveat && story.about ? `As written: ${story.about}` : story.about}</p>
          {story.caveat && <p class="caveat">{story.caveat}</p>}
          {problems.map((problem) => (
            <Failure key={problem}>{problem}</Failure>
          ))}
        </div>
        {aside}
      </header>
      <div class="column">
        <section class="card picture" aria-label="Replicas">
          <Stepper story={story} step={step} jump={jump} next={next} isBrokenOff={failure !== undefined} />
          {picture ? (
            <ReplicaLogs key={name + picture.topicId} frame={frame} picture={picture} aside={partitions} />
          ) : (
            <div class="empty">
              <h2>{name} does not exist at this moment</h2>
              {partitions}
            </div>
          )}
          {output && (
            <div class="card picture output-topic" role="group" aria-label="Output topic">
              <ReplicaLogs key={outputName} frame={frame} picture={output} aside={outputPartitions} isBrief />
            </div>
          )}
          {shown < all && (
            <p class="hint">
              The recording shows {shown} of {all} partitions. The ledger counts them all.
            </p>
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
              {frame !== frames.at(-1) && (
                <p class="caveat">These are the counts at the end of the run, and not at the moment that is shown.</p>
              )}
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
              <p class="lesson">{story.lesson || story.caveat || story.about}</p>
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
