import type { JSX } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { LessonFile } from "../../course/chapter-file.ts";
import type { QuizAnswer } from "../../course/measures.ts";
import type { Round } from "../../course/model.ts";
import { useWords } from "../language.ts";
import { usePlayer } from "../story/use-player.ts";
import { ChapterLayout, focusOnNext, Pending, RunSettings, Scenes } from "./chapter.tsx";
import type { ChapterProps } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { Findings, Price, Question, Result } from "./question.tsx";
import { startRun, useRun } from "./use-run.ts";
import { COURSE_WORDS } from "./words.ts";

type LessonProps = ChapterProps & { readonly lesson: LessonFile };

export const startLesson = (lesson: LessonFile, round: number): Promise<Round> =>
  startRun(`${lesson.id}/${round}`, (simulator) => simulator.runLesson(lesson, round));

function OtherRounds({ lesson, variant, progress }: LessonProps): JSX.Element {
  const words = useWords(COURSE_WORDS);
  return (
    <nav class="tries" aria-label={words.tryAgain}>
      <h2 class="eyebrow">{words.tryAgain}</h2>
      {[undefined, ...lesson.tries].map((change, index) =>
        index === variant ? null : (
          <a key={index} href={`#${lesson.id}/${index}?step=${lesson.question.after}`}>
            {change ? <Prose text={change.hint} /> : words.originalSettings}
            {progress.guesses?.[index] !== undefined && " ✓"}
            {Object.entries(change?.set ?? {}).map(([name, value]) => (
              <code key={name}>{`${name}=${value}`}</code>
            ))}
          </a>
        ),
      )}
    </nav>
  );
}

function Turn({ lesson }: { lesson: LessonFile }): JSX.Element {
  const words = useWords(COURSE_WORDS);
  return (
    <section class="tries" aria-label={words.yourTurn}>
      <h2 class="eyebrow">{words.yourTurn}</h2>
      <p class="hint">{words.aboutTurn}</p>
      <p>
        <Prose text={lesson.turn} />
      </p>
      <a href={`#sandbox/${lesson.id}`}>{words.toSandbox}</a>
    </section>
  );
}

export function LessonPage(props: LessonProps): JSX.Element {
  const round = useRun(() => startLesson(props.lesson, props.variant));
  if (round === undefined || round instanceof Error)
    return <Pending chapter={props.lesson} label={props.label} failure={round} />;
  return <LessonRound {...props} round={round} />;
}

/** The learner watches some scenes, makes a prediction, watches the rest, and compares. */
function LessonRound(props: LessonProps & { round: Round }): JSX.Element {
  const { lesson, round, variant, progress, saveGuess, markDone, onward } = props;
  const words = useWords(COURSE_WORDS);
  const [{ question }, change] = [lesson, lesson.tries[variant - 1]];
  const guess = progress.guesses?.[variant];
  const last = round.stepEnds.length - 1;
  const limit = guess === undefined ? question.after : last;
  const player = usePlayer(round, limit);
  const isAtLimit = player.step === limit && !player.isPlaying;
  const isOver = isAtLimit && guess !== undefined;
  useEffect(() => {
    if (isOver) markDone();
  }, [isOver]);
  // A prediction can be taken back, here or in another tab. What follows the question is then hidden again.
  useLayoutEffect(() => {
    if (player.step > limit) player.jump(limit);
  }, [limit]);

  const predict = (answer: QuizAnswer): void => {
    saveGuess(variant, answer);
    player.next();
    focusOnNext();
  };
  const isRight = guess === round.answer;
  const { mistakes, rule } = change ?? lesson;
  const mistake = mistakes[String(guess)];
  const [said, measured] = [words.answer(guess ?? ""), words.answer(round.answer)];
  const isCounted = isOver && last > lesson.scenes.length;
  return (
    <ChapterLayout chapter={lesson} label={props.label} player={player} countedRun={isCounted && round}>
      <RunSettings settings={round.settings} changed={round.set}>
        {change ? <Prose text={change.hint} /> : words.settings}
      </RunSettings>
      <Scenes chapter={lesson} run={round} player={player} limit={limit} />
      {isAtLimit && !isOver && (
        <Question
          kind={words.predict}
          options={question.choices.map((value) => [value, words.answer(value)])}
          action={words.run}
          answer={predict}
        >
          <Prose text={question} />
        </Question>
      )}
      {guess !== undefined && player.step >= question.after && (
        <p class="hint">
          <Prose text={question} /> {!isOver && <b>{words.predicted(said)}</b>}
        </p>
      )}
      {isOver && (
        <>
          <Result isGood={isRight} headline={isRight ? words.agrees(measured) : words.differs(said, measured)}>
            {mistake && (
              <p>
                <Prose text={mistake} />
              </p>
            )}
            {isCounted && <Findings findings={round.findings} />}
            <p>
              <Prose text={rule} />
            </p>
            {isCounted && <Price {...round} />}
            <button onClick={() => saveGuess(variant, undefined)}>{words.predictAgain}</button>
          </Result>
          {lesson.tries.length > 0 && <OtherRounds {...props} />}
          <Turn lesson={lesson} />
          <a class={variant > 0 || lesson.tries.length === 0 ? "onward primary" : "onward"} href={onward.href}>
            {onward.text}
          </a>
        </>
      )}
    </ChapterLayout>
  );
}
