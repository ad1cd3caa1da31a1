import type { z } from "zod";
import { hidePasswords } from "@tidemark/runtime";
import { DrillMistake, type Path } from "./drill-mistake.ts";

/** Picks the most helpful of zod's issues, and words it as a mistake in the drill. */
function explain(issues: readonly z.core.$ZodIssue[], base: Path): DrillMistake {
  // A misspelt key also leaves the right key missing. Naming the misspelt one helps the user more.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  const path = [...base, ...issue.path];
  if (issue.code === "unrecognized_keys") return new DrillMistake([...path, issue.keys[0]!], issue.message);
  // For a union, report the mistake inside the alternative that the user seems to have meant.
  const inside = ({ code, path }: z.core.$ZodIssue): boolean => code === "unrecognized_keys" || path.length > 0;
  const meant = issue.code === "invalid_union" && issue.errors.findLast((branch) => branch.some(inside));
  if (meant) return explain(meant, path);
  const name = path.findLast((key) => typeof key === "string") ?? "A drill";
  if (issue.input === undefined) return new DrillMistake(path, `${name} is missing. It must be ${issue.message}.`);
  const given = issue.input === null ? "empty" : hidePasswords(JSON.stringify(issue.input).slice(0, 2000)).slice(0, 60);
  const quoted = /^"(\d+|true|false)"$/.test(given) ? " Leave out the quotes." : "";
  return new DrillMistake(path, `${name} cannot be ${given}. It must be ${issue.message}.${quoted}`);
}

/** Returns the value if it fits the schema, and otherwise throws a `DrillMistake`. */
export function checkShape<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw explain(result.error.issues, path);
}
