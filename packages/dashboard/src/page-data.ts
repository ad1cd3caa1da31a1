import type { Course } from "./course/model.ts";
import type { LiveSetup, MatrixView, Story, Suite } from "./model.ts";

/** What is written into the page. */
export type PageData =
  | { readonly kind: "live"; readonly setup: LiveSetup }
  | { readonly kind: "course"; readonly course: Course }
  | { readonly kind: "story"; readonly story: Story }
  | { readonly kind: "suite"; readonly suite: Suite }
  | { readonly kind: "matrix"; readonly matrix: MatrixView };
