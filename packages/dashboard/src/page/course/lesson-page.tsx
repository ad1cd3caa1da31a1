import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Answer, Lesson } from "../../course/model.ts";
import { useWords } from "../language.ts";
import { usePlayer } from "../story/use-player.ts";
import { ChapterLayout, focusOnNext, Scenes, SettingList } from "./chapter.tsx";
import type { ChapterProps } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { Findings, Price, Question, Result } from "./question.tsx";
import { COURSE_WORDS } from "./words.ts";

function OtherRounds({ lesson, variant, progress }: ChapterProps & { lesson: Lesson }): JSX.Element {
  const words = useWords(COURSE_WORDS);
  return (
    <nav class="tries" aria-label={words.tryAgain}>
      <h2 class="eyebrow">{words.tryAgain}</h2>
      {lesson.rounds.map(({ set, change }, index) =>
        index === variant ? null : (
          <a key={index} href={`#${lesson.id}/${index}?step=${lesson.askAfter}`}>
            {change ? <Prose text={change.hint} /> : words.asAtFirst}
            {progress.guesses?.[index] !== undefined && " ✓"}
            <SettingList set={set} />
          </a>
        ),
      )}
    </nav>
  );
}

/** Watch, predict, watch the rest, and compare. */
export function LessonPage(props: ChapterProps & { lesson: Lesson }): JSX.Element {
  const { lesson, variant, progress, save, onward } = props;
  const words = useWords(COURSE_WORDS);
  const round = lesson.rounds[variant]!;
  const guess = progress.guesses?.[variant];
  const last = round.stepEnds.length - 1;
  const limit = guess === undefined ? lesson.askAfter : last;
  const player = usePlayer(round, limit);
  const isAtLimit = player.step === limit && !player.isPlaying;
  const isOver = isAtLimit && guess !== undefined;
  useEffect(() => {
    if (isOver) save({ ...progress, isDone: true });
  }, [isOver]);

  const predict = (answer: Answer): void => {
    save({ ...progress, guesses: { ...progress.guesses, [variant]: answer } });
    player.next();
    focusOnNext();
  };
  const isRight = guess === round.answer;
  const mistake = !isRight && lesson.choices.find(({ value }) => value === guess)?.mistake;
  const [said, measured] = [words.answer(guess ?? ""), words.answer(round.answer)];
  const isCounted = isOver && last > lesson.scenes.length;
  return (
    <ChapterLayout chapter={lesson} label={props.label} player={player} counted={isCounted && round}>
      {round.change && (
        <p class="changed">
          <Prose text={round.change.hint} /> <SettingList set={round.set} />
        </p>
      )}
      <Scenes chapter={lesson} run={round} player={player} limit={limit} />
      {isAtLimit && !isOver && (
        <Question
          kind={words.predict}
          options={lesson.choices.map(({ value }) => [value, words.answer(value)])}
          action={words.run}
          answer={predict}
        >
          <Prose text={lesson.question} />
        </Question>
      )}
      {guess !== undefined && player.step >= lesson.askAfter && (
        <p class="hint">
          <Prose text={lesson.question} /> {!isOver && <b>{words.predicted(said)}</b>}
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
              <Prose text={round.change?.why ?? lesson.rule} />
            </p>
            {isCounted && <Price {...round} />}
          </Result>
          <OtherRounds {...props} />
          <a class={variant > 0 ? "onward primary" : "onward"} href={onward.href}>
            {onward.text}
          </a>
        </>
      )}
    </ChapterLayout>
  );
}
