import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Course } from "../../course/model.ts";
import { LanguageContext } from "../language.ts";
import { Masthead } from "../masthead.tsx";
import { useStored } from "../stored.ts";
import { Contents } from "./contents.tsx";
import { IncidentPage } from "./incident-page.tsx";
import { LessonPage } from "./lesson-page.tsx";
import type { ChapterProps, Progress } from "./progress.ts";
import { COURSE_WORDS } from "./words.ts";

const TAGS = { en: "en", zh: "zh-Hans" };

/** The address is a chapter's id and a variant's number, such as "acks/1". Any other shows the contents. */
export function CoursePage({ course, route: [id, wanted] }: { course: Course; route: string[] }): JSX.Element {
  // Stored for each --lang, so that a choice made under one does not override the other.
  const [language, setLanguage] = useStored(`language.${course.language}`, course.language);
  const [progress, setProgress] = useStored<Record<string, Progress>>("course", {});
  const [words, other] = [COURSE_WORDS[language], language === "en" ? "zh" : "en"] as const;
  useLayoutEffect(() => void (document.documentElement.lang = TAGS[language]), [language]);
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [id]);

  const chapters = [...course.lessons, ...course.incidents];
  const index = chapters.findIndex((one) => one.id === id);
  const [chapter, next] = [chapters[index], chapters[index + 1]];
  const common = (label: string, variants: readonly unknown[]): ChapterProps => ({
    label,
    variant: Number(wanted) in variants ? Number(wanted) : 0,
    progress: progress[id!] ?? {},
    save: (own) => setProgress({ ...progress, [id!]: own }),
    onward: next
      ? { href: `#${next.id}`, text: words.nextUp(next.title[language]) }
      : { href: "#", text: words.contents },
  });
  const key = `${id}/${wanted}`;
  return (
    <LanguageContext.Provider value={language}>
      <Masthead>
        <span class="where course-place">
          <a href="#">{words.contents}</a>
          <span>{words.progress(chapters.filter((one) => progress[one.id]?.isDone).length, chapters.length)}</span>
        </span>
        <button lang={TAGS[other]} onClick={() => setLanguage(other)}>
          {words.otherLanguage}
        </button>
      </Masthead>
      {chapter === undefined ? (
        <Contents course={course} progress={progress} forget={() => setProgress({})} />
      ) : "rounds" in chapter ? (
        <LessonPage key={key} lesson={chapter} {...common(words.lesson(index + 1), chapter.rounds)} />
      ) : (
        <IncidentPage
          key={key}
          incident={chapter}
          {...common(words.incident(index + 1 - course.lessons.length), chapter.runs)}
        />
      )}
    </LanguageContext.Provider>
  );
}
