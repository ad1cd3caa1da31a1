// The parts of the course that are played in the sandbox: a lesson's turn, and the challenges.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { ChallengeFile, LessonFile } from "../../course/chapter-file.ts";
import type { Catalogue } from "../../model.ts";
import type { SandboxEnding } from "../../sandbox/model.ts";
import { useWords } from "../language.ts";
import { sandboxAddress } from "../sandbox/address.ts";
import { SandboxPage } from "../sandbox/sandbox-page.tsx";
import type { ChapterProps } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { Result } from "./question.tsx";
import { COURSE_WORDS } from "./words.ts";

type Props = ChapterProps & { readonly catalogue: Catalogue };

export function TurnPage({ lesson, label, onward, catalogue }: Props & { lesson: LessonFile }): JSX.Element {
  const words = useWords(COURSE_WORDS);
  const task = (): JSX.Element => (
    <div class="task">
      <h1 class="eyebrow">
        {label} · {words.yourTurn}
      </h1>
      <p>
        <Prose text={lesson.turn} />
      </p>
      <a href={onward.href}>{onward.text}</a>
    </div>
  );
  return (
    <SandboxPage
      catalogue={catalogue}
      path={`sandbox/${lesson.id}`}
      firstDrill={(simulator) => simulator.turnOf(lesson)}
      task={task}
    />
  );
}

function ChallengeTask(props: Props & { challenge: ChallengeFile; ending: SandboxEnding | undefined }): JSX.Element {
  const { challenge, ending, markDone, onward } = props;
  const words = useWords(COURSE_WORDS);
  const isSolved = ending?.passed === true;
  useEffect(() => {
    if (isSolved) markDone();
  }, [isSolved]);
  const showSolution = async (): Promise<void> =>
    location.assign(await sandboxAddress(challenge.id, JSON.stringify(challenge.drill)));
  return (
    <div class="task">
      <p class="eyebrow">{props.label}</p>
      <h1>{useWords(challenge.title)}</h1>
      <p>
        <Prose text={challenge.idea} /> {words.howJudged}
      </p>
      {!isSolved && (
        <details>
          <summary>{words.hint}</summary>
          <p>
            <Prose text={challenge.hint} /> <button onClick={() => void showSolution()}>{words.showSolution}</button>
          </p>
        </details>
      )}
      {ending && (
        <Result
          isGood={isSolved}
          headline={
            isSolved ? words.challengeMet : ending.accidents.length > 0 ? words.challengeUnjudged : words.challengeUnmet
          }
        >
          {isSolved && (
            <p>
              <Prose text={challenge.rule} /> <a href={onward.href}>{onward.text}</a>
            </p>
          )}
        </Result>
      )}
    </div>
  );
}

export function ChallengePage(props: Props & { challenge: ChallengeFile }): JSX.Element {
  const { id, drill } = props.challenge;
  const { steps: _solution, ...rules } = drill;
  const task = (ending: SandboxEnding | undefined): JSX.Element => <ChallengeTask {...props} ending={ending} />;
  return <SandboxPage catalogue={props.catalogue} path={id} challenge={rules} task={task} />;
}
