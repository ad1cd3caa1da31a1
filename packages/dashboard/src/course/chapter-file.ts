// The format of the lessons, incidents and challenges in the repository's course/ folder. A file holds words, steps and
// choices. It has no place for the right answer, which always comes from running its drill.
import * as z from "zod";
import { settingsSchema, splitStep, stepsOf, type Drill } from "@tidemark/drills";
import { OF_LEDGER, OF_PICTURE } from "./measures.ts";

const translated = z.strictObject({ en: z.string().min(1), zh: z.string().min(1) });
const value = z.union([z.string(), z.number(), z.boolean()]);

const end = z.union([z.int(), z.enum(["clients", "controller"])]);

const byBroker = z.record(z.string(), z.int());

/** What a scene's caption assumes about the picture at the scene's end. course.test.ts checks it in every run. */
const shows = z
  .strictObject({
    leader: z.int().nullable(),
    isr: z.array(z.int()),
    /** The brokers that are down. */
    down: z.array(z.int()),
    /** The brokers that hold a record which the leader lacks. */
    diverged: z.array(z.int()),
    highWatermark: z.int(),
    leo: byBroker,
    /** The high watermark that each broker has heard of. */
    heard: byBroker,
    /** The markers in the leader's log. */
    markers: z.array(z.string()),
    members: z.array(z.string()),
    /** The group's committed offset. */
    commit: z.int(),
  })
  .partial();

/**
 * A scene is a caption for some of the drill's steps. In a lesson that follows messages, the steps are done first, and
 * each scene is a caption for one message.
 */
const scene = translated.extend({
  steps: z.array(z.string()).default([]),
  message: z.strictObject({ name: z.string(), from: end, to: end }).optional(),
  shows,
});

const task = z.strictObject({
  title: translated,
  idea: translated,
  /** A built-in drill's name, or a drill. */
  drill: z.union([z.string(), z.looseObject({})]),
  rule: translated,
});

const chapter = task.extend({ set: settingsSchema.default({}), scenes: z.array(scene) });

/** Explains each wrong choice. Every round has its own explanations, since the reason depends on the settings. */
const mistakes = z.record(z.string(), translated);

export const lessonSchema = chapter.extend({
  /** The names of the settings that the answer depends on. Their values are read from the run. */
  dependsOn: z.array(z.string()),
  question: translated.extend({
    after: z.int().min(0),
    /** The scene at whose end the picture gives the answer. The default is the last scene. */
    measuredAfter: z.int().min(1).optional(),
    measure: z.enum(Object.keys({ ...OF_PICTURE, ...OF_LEDGER })),
    choices: z.array(value),
  }),
  mistakes,
  tries: z.array(z.strictObject({ set: settingsSchema, hint: translated, mistakes, rule: translated })).default([]),
  /** A task for the sandbox, which opens after scene `after`. The default is the scene before the question. */
  turn: translated.extend({ after: z.int().min(0).optional() }),
});

export const incidentSchema = chapter.extend({ knobs: z.record(z.string(), z.array(value.transform(String)).min(2)) });

/** In a challenge, the drill's `expect` is the learner's goal, and the drill's steps are one way to reach it. */
export const challengeSchema = task.extend({ hint: translated });

type Loaded<Schema extends z.ZodType> = Omit<z.infer<Schema>, "drill"> & { readonly id: string; readonly drill: Drill };
export type ChapterFile = Loaded<typeof chapter>;
export type LessonFile = Loaded<typeof lessonSchema>;
export type IncidentFile = Loaded<typeof incidentSchema>;

export type ChallengeFile = Loaded<typeof challengeSchema>;

export interface CourseFiles {
  readonly lessons: readonly LessonFile[];
  readonly incidents: readonly IncidentFile[];
  readonly challenges: readonly ChallengeFile[];
}

/**
 * Checks that the scenes list exactly the drill's steps, so that a drill cannot change under its captions unnoticed.
 */
export function checkScenes({ id, drill, scenes }: ChapterFile): void {
  if (scenes.every(({ message }) => message)) return;
  const told = scenes.flatMap(({ steps }) => steps).join(", ");
  const done = stepsOf(drill)
    .map((step) => splitStep(step)[0])
    .join(", ");
  if (told !== done) throw new Error(`The scenes of ${id} tell of ${told}, and its drill does ${done}.`);
}
