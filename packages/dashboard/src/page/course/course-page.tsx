import { Fragment, type JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { variantsOf, type Course } from "../../course/model.ts";
import type { Catalogue } from "../../model.ts";
import { useStoredState } from "../browser/use-stored-state.ts";
import { LanguageContext } from "../language.ts";
import { Masthead, Tabs } from "../masthead.tsx";
import { isSimulatorTab, SimulatorTab } from "../simulator-tabs.tsx";
import { Contents } from "./contents.tsx";
import { IncidentPage } from "./incident-page.tsx";
import { LessonPage, startLesson } from "./lesson-page.tsx";
import type { ChapterProps, Progress } from "./progress.ts";
import { ChallengePage, TurnPage } from "./sandbox-chapters.tsx";
import { COURSE_WORDS } from "./words.ts";

const TAGS = { en: "en", zh: "zh-Hans" };

/**
 * Shows the part of the course that the address names: a chapter and the number of its variant, such as "acks/1", a
 * lesson's task in the sandbox, such as "sandbox/acks", or a tab. Any other address shows the contents.
 */
export function CoursePage(props: { course: Course; catalogue: Catalogue; route: string[] }): JSX.Element {
  const { course, catalogue, route } = props;
  const { lessons, incidents, challenges } = course;
  const isTurn = route[0] === "sandbox" && lessons.some((lesson) => lesson.id === route[1]);
  const [id, wanted] = isTurn ? route.slice(1) : route;
  // The language is stored apart for each value of --lang, so that a choice under one does not override the other.
  const [language, setLanguage] = useStoredState(`language.${course.language}`, course.language);
  const [progress, changeProgress] = useStoredState<Record<string, Progress>>("course", {});
  const [words, other] = [COURSE_WORDS[language], language === "en" ? "zh" : "en"] as const;
  useLayoutEffect(() => void (document.documentElement.lang = TAGS[language]), [language]);

  const chapters = [...lessons, ...incidents, ...challenges];
  const index = chapters.findIndex((one) => one.id === id);
  const [chapter, next] = [chapters[index], chapters[index + 1]];
  useLayoutEffect(() => {
    scrollTo(0, 0);
    // The worker starts, and runs the lesson that comes next, while the contents are being read.
    const pending = !id && lessons.find((lesson) => !progress[lesson.id]?.isDone);
    if (pending) startLesson(pending, 0).catch(() => {});
  }, [id, isTurn]);
  const save = (change: (own: Progress) => Progress): void =>
    changeProgress((all) => ({ ...all, [id!]: change(all[id!] ?? {}) }));
  const common = (label: string, variants = 1): ChapterProps => ({
    label,
    variant: Number(wanted) in Array.from({ length: variants }) ? Number(wanted) : 0,
    progress: progress[id!] ?? {},
    saveGuess: (round, guess) => save((own) => ({ ...own, guesses: { ...own.guesses, [round]: guess } })),
    markDone: () => save((own) => ({ ...own, isDone: true })),
    onward: next
      ? { href: `#${next.id}`, text: words.nextUp(next.title[language]) }
      : { href: "#", text: words.contents },
  });
  const page = (): JSX.Element => {
    if (isSimulatorTab(id)) return <SimulatorTab catalogue={catalogue} route={route} hasProcesses={false} />;
    if (chapter === undefined)
      return <Contents course={course} progress={progress} forget={() => changeProgress(() => ({}))} />;
    if ("knobs" in chapter) {
      const label = words.incident(incidents.indexOf(chapter) + 1);
      return <IncidentPage incident={chapter} {...common(label, variantsOf(chapter).length)} />;
    }
    if ("hint" in chapter) {
      const label = words.challenge(challenges.indexOf(chapter) + 1);
      return <ChallengePage challenge={chapter} catalogue={catalogue} {...common(label)} />;
    }
    const lesson = { lesson: chapter, ...common(words.lesson(index + 1), chapter.tries.length + 1) };
    return isTurn ? <TurnPage catalogue={catalogue} {...lesson} /> : <LessonPage {...lesson} />;
  };
  return (
    <LanguageContext.Provider value={language}>
      <Masthead>
        <Tabs first={{ href: "#", label: words.contents }} current={isSimulatorTab(id) ? id : undefined} />
        <span class="where course-place">
          <span>{words.progress(chapters.filter((one) => progress[one.id]?.isDone).length, chapters.length)}</span>
        </span>
        <button lang={TAGS[other]} onClick={() => setLanguage(() => other)}>
          {words.otherLanguage}
        </button>
      </Masthead>
      <Fragment key={isSimulatorTab(id) ? id : `${id}/${wanted}/${isTurn}`}>{page()}</Fragment>
    </LanguageContext.Provider>
  );
}
