import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ChapterFile } from "../../course/chapter-file.ts";
import type { Course } from "../../course/model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import type { Progress } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { COURSE_WORDS } from "./words.ts";

type Listed = Pick<ChapterFile, "id" | "title">;

/** Clears the progress, after asking. The first button turns into Keep, so that a double click clears nothing. */
function Forget({ forget }: { forget: () => void }): JSX.Element {
  const words = useWords(COURSE_WORDS);
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button onClick={() => setAsking(!isAsking)}>{isAsking ? words.keep : words.forget}</button>
      {isAsking && (
        <p role="alert">
          {words.aboutForgetting}{" "}
          <button class="kill" onClick={forget}>
            {words.reallyForget}
          </button>
        </p>
      )}
    </>
  );
}

export function Contents(props: {
  course: Course;
  progress: Record<string, Progress>;
  forget: () => void;
}): JSX.Element {
  const { course, progress } = props;
  const words = useWords(COURSE_WORDS);
  const isDone = ({ id }: Listed): boolean => progress[id]?.isDone === true;
  const pending = [...course.lessons, ...course.incidents, ...course.challenges].find((chapter) => !isDone(chapter));
  const hasBegun = Object.keys(progress).length > 0;
  const list = (chapters: readonly Listed[]): JSX.Element => (
    <ol>
      {chapters.map((chapter, index) => (
        <li key={chapter.id}>
          <a class={classes("card", isDone(chapter) && "done")} href={`#${chapter.id}`}>
            {isDone(chapter) ? (
              <i role="img" aria-label={words.done}>
                ✓
              </i>
            ) : (
              <i>{index + 1}</i>
            )}
            <Prose text={chapter.title} />
          </a>
        </li>
      ))}
    </ol>
  );
  return (
    <main class="contents">
      <h1>{words.heading}</h1>
      <p>{words.welcome}</p>
      {pending && (
        <a class="onward primary" href={`#${pending.id}`}>
          {hasBegun ? words.goOn : words.begin} →
        </a>
      )}
      <h2>{words.lessons}</h2>
      {list(course.lessons)}
      <h2>{words.incidents}</h2>
      <p>{words.aboutIncidents}</p>
      {list(course.incidents)}
      <h2>{words.challenges}</h2>
      <p>{words.aboutChallenges}</p>
      {list(course.challenges)}
      <footer class="hint">
        <p>{words.colophon}</p>
        {hasBegun && <Forget forget={props.forget} />}
      </footer>
    </main>
  );
}
