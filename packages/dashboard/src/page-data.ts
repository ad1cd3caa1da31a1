import type { Course } from "./course/model.ts";
import type { Catalogue, LiveSetup } from "./model.ts";
import type { MatrixView, Story, Suite } from "./story/model.ts";

/** The data that is written into the HTML file. Its `kind` decides which view the page shows. */
export type PageData =
  | { readonly kind: "live"; readonly setup: LiveSetup; readonly catalogue: Catalogue }
  | { readonly kind: "course"; readonly course: Course; readonly catalogue: Catalogue }
  | { readonly kind: "story"; readonly story: Story }
  | { readonly kind: "suite"; readonly suite: Suite }
  | { readonly kind: "matrix"; readonly matrix: MatrixView };
