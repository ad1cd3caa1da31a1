import type { JSX } from "preact";
import type { Course, Incident, Lesson } from "../../course/model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import type { Progress } from "./progress.ts";
import { Prose } from "./prose.tsx";
import { COURSE_WORDS } from "./words.ts";

export function Contents(props: {
  course: Course;
  progress: Record<string, Progress>;
  forget: () => void;
}): JSX.Element {
  const { course, progress } = props;
  const words = useWords(COURSE_WORDS);
  const isDone = ({ id }: Lesson | Incident): boolean => progress[id]?.isDone === true;
  const pending = [...course.lessons, ...course.incidents].find((chapter) => !isDone(chapter));
  const hasBegun = Object.keys(progress).length > 0;
  const list = (chapters: readonly (Lesson | Incident)[]): JSX.Element => (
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
      <p class="welcome">{words.welcome}</p>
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
      <footer class="hint">
        <p>{words.colophon}</p>
        {hasBegun && <button onClick={props.forget}>{words.forget}</button>}
      </footer>
    </main>
  );
}
