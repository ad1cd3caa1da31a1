import { parameter } from "../browser/route.ts";

export const isSimulated = (): boolean => parameter("on") === "simulator";

/** The address of a drill or, with no path, of the list. It keeps the place to run on, unless given another. */
export const drillAddress = (path: readonly string[] = [], simulate = isSimulated()): string =>
  `#${["drills", ...path].filter(Boolean).join("/")}${simulate ? "?on=simulator" : ""}`;
