import { parameter } from "../browser/route.ts";

export const isSimulated = (): boolean => parameter("on") === "simulator";

/**
 * The address of a drill or, with no path, of the list. By default it keeps the choice of simulator or real processes.
 */
export const drillAddress = (path: readonly string[] = [], simulate = isSimulated()): string =>
  `#${["drills", ...path].filter(Boolean).join("/")}${simulate ? "?on=simulator" : ""}`;
