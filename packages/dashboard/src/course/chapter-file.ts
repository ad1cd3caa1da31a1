// The files in course/. They hold words, steps and choices, and have no place for an answer.
import * as z from "zod";
import { settingsSchema, splitStep, stepsOf, type Drill } from "@tidemark/drills";
import { OF_LEDGER, OF_PICTURE } from "./measures.ts";

const translated = z.strictObject({ en: z.string().min(1), zh: z.string().min(1) });
const value = z.union([z.string(), z.number(), z.boolean()]);

const chapter = z.strictObject({
  title: translated,
  idea: translated,
  /** A built-in drill's name, or a drill. */
  drill: z.union([z.string(), z.looseObject({})]),
  set: settingsSchema.default({}),
  scenes: z.array(translated.extend({ steps: z.array(z.string()).min(1) })),
  rule: translated,
});

export const lessonSchema = chapter.extend({
  question: translated.extend({
    after: z.int().min(0),
    measure: z.enum(Object.keys({ ...OF_PICTURE, ...OF_LEDGER })),
    choices: z.array(z.union([translated.extend({ value }), z.strictObject({ value })])),
  }),
  tries: z.array(translated.extend({ set: settingsSchema, hint: translated })).min(1),
});

export const incidentSchema = chapter.extend({ knobs: z.record(z.string(), z.array(value.transform(String)).min(2)) });

type Loaded<Schema extends z.ZodType> = Omit<z.infer<Schema>, "drill"> & { readonly id: string; readonly drill: Drill };
export type ChapterFile = Loaded<typeof chapter>;
export type LessonFile = Loaded<typeof lessonSchema>;
export type IncidentFile = Loaded<typeof incidentSchema>;

export interface CourseFiles {
  readonly lessons: readonly LessonFile[];
  readonly incidents: readonly IncidentFile[];
}

/** Scenes name the steps that they tell of, so a drill cannot change under its captions unnoticed. */
export function checkScenes({ id, drill, scenes }: ChapterFile): void {
  const told = scenes.flatMap(({ steps }) => steps).join(", ");
  const done = stepsOf(drill)
    .map((step) => splitStep(step)[0])
    .join(", ");
  if (told !== done) throw new Error(`The scenes of ${id} tell of ${told}, and its drill does ${done}.`);
}
