import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { IncidentFile } from "../../course/chapter-file.ts";
import { causeOf, judgeReplay, lesserVariants, variantsOf, type ChapterRun } from "../../course/model.ts";
import { Choice } from "../controls/controls.tsx";
import { termOfSetting } from "../glossary/glossary.ts";
import { useWords } from "../language.ts";
import { usePlayer } from "../story/use-player.ts";
import { CAUSES } from "./cause-words.ts";
import { ChapterLayout, Pending, RunSettings, Scenes } from "./chapter.tsx";
import type { ChapterProps } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { Findings, Price, Question, Result } from "./question.tsx";
import { startRun, useRun } from "./use-run.ts";
import { COURSE_WORDS } from "./words.ts";

type IncidentProps = ChapterProps & { readonly incident: IncidentFile };

/** The settings that the learner can change before a replay. */
function Knobs({ incident, shown }: { incident: IncidentFile; shown: ChapterRun }): JSX.Element {
  const { id, knobs } = incident;
  const words = useWords(COURSE_WORDS);
  const [chosen, choose] = useState(shown.set);
  const valueIn = (set: ChapterRun["set"], name: string): string => set[name] ?? knobs[name]![0]!;
  const isChosen = (set: ChapterRun["set"]): boolean =>
    Object.keys(knobs).every((name) => valueIn(set, name) === valueIn(chosen, name));
  const [index, isNew] = [variantsOf(incident).findIndex(isChosen), !isChosen(shown.set)];
  const replay = (): void => location.assign(`#${id}/${index}?step=${shown.stepEnds.length - 1}`);
  return (
    <div class="knobs">
      <h2 class="eyebrow">{words.mend}</h2>
      {Object.entries(knobs).map(([name, values]) => (
        <Choice
          key={name}
          label={name}
          term={termOfSetting(name)}
          options={values}
          value={valueIn(chosen, name)}
          onChange={(value) => choose({ ...chosen, [name]: value })}
        />
      ))}
      <button class="primary" aria-disabled={!isNew} onClick={() => isNew && replay()}>
        {words.replay}
      </button>
    </div>
  );
}

export function IncidentPage(props: IncidentProps): JSX.Element {
  const { incident, variant } = props;
  const start = (index: number): Promise<ChapterRun> =>
    startRun(`${incident.id}/${index}`, (simulator) => simulator.runIncident(incident, index));
  const runs = useRun(() => Promise.all([...lesserVariants(incident, variant), variant].map(start)));
  if (!Array.isArray(runs)) return <Pending chapter={incident} label={props.label} failure={runs} />;
  return <IncidentRun {...props} original={runs[0]!} lesser={runs.slice(0, -1)} replay={runs.at(-1)!} />;
}

/** The learner looks at the evidence, names the cause, and finds settings under which the same failures do no harm. */
function IncidentRun(
  props: IncidentProps & { original: ChapterRun; lesser: ChapterRun[]; replay: ChapterRun },
): JSX.Element {
  const { incident, original, lesser, replay, progress, saveGuess, markDone, onward } = props;
  const [words, causes] = [useWords(COURSE_WORDS), useWords(CAUSES)];
  const diagnosis = progress.guesses?.[0];
  const isDiagnosed = original.findings.some((finding) => causeOf(finding) === diagnosis);
  const isReplay = isDiagnosed && props.variant > 0;
  const run = isReplay ? replay : original;
  const last = run.stepEnds.length - 1;
  const player = usePlayer(run, last);
  const isOver = player.step === last && !player.isPlaying;
  const verdict = isReplay && judgeReplay(replay, lesser);
  const isSolved = isOver && verdict === "mended";
  useEffect(() => {
    if (isSolved) markDone();
  }, [isSolved]);

  const diagnoseAgain = (): void => {
    saveGuess(0, undefined);
    location.assign(`#${incident.id}?step=${last}`);
  };
  const [headline, advice] = verdict ? words.verdicts[verdict] : [words.diagnosed];
  return (
    <ChapterLayout chapter={incident} label={props.label} player={player} countedRun={isOver && run}>
      {isReplay && (
        <RunSettings settings={run.set} changed={run.set}>
          {words.aboutReplay}
        </RunSettings>
      )}
      <Scenes chapter={incident} run={run} player={player} limit={last} />
      {isOver && !isDiagnosed && (
        <>
          <Question
            kind={words.diagnose}
            options={Object.entries(causes)}
            action={words.check}
            answer={(cause) => saveGuess(0, cause)}
          >
            {words.whatHappened}
          </Question>
          {diagnosis !== undefined && <Result key={diagnosis} isGood={false} headline={words.misdiagnosed} />}
        </>
      )}
      {isOver && isDiagnosed && (
        <>
          <Result isGood={isSolved || !isReplay} headline={headline}>
            <Findings findings={run.findings} />
            {advice && <p>{advice}</p>}
            {isSolved && (
              <p>
                <Prose text={incident.rule} />
              </p>
            )}
            {isReplay && <Price {...run} />}
            <button onClick={diagnoseAgain}>{words.diagnoseAgain}</button>
          </Result>
          <Knobs incident={incident} shown={run} />
          <a class={isSolved ? "onward primary" : "onward"} href={onward.href}>
            {onward.text}
          </a>
        </>
      )}
    </ChapterLayout>
  );
}
