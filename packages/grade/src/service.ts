import { isName, isOwnGroup } from "@tidemark/drills";

/** A service as its user describes it. */
export interface Service {
  readonly run: string;
  readonly reads: string;
  readonly writes: readonly string[];
  /** Its lines on standard output are the work itself. */
  readonly prints?: boolean;
  readonly deadLetter?: readonly string[];
  readonly ignore?: readonly string[];
  readonly ordered?: boolean;
  readonly key?: string | undefined;
  readonly value?: string | undefined;
}

/** "billing" for `python3 billing.py`. */
export function serviceName({ run }: Pick<Service, "run">): string {
  const name = /(?:^|[\s/])([a-z][\w-]{0,30})\.(?:py|[cm]?[jt]s|jar|java|rb|go|sh|php)(?=\s|$)/i.exec(run)?.[1];
  return name && isName(name) && !isOwnGroup(name) ? name : "service";
}
