import { isName, isOwnGroup, storesOf, type AppSpec } from "@tidemark/drills";

/** A service as its user describes it. */
export interface Service {
  readonly run: string;
  readonly reads: string;
  readonly writes: readonly string[];
  /** These four are as an app in a drill has them. */
  readonly outputs?: readonly string[] | undefined;
  readonly calls?: readonly string[] | undefined;
  readonly depends?: readonly string[] | undefined;
  readonly reset?: string | undefined;
  /** Its lines on standard output are the work itself. */
  readonly prints?: boolean;
  readonly deadLetter?: readonly string[];
  readonly ignore?: readonly string[];
  readonly ordered?: boolean;
  readonly key?: string | undefined;
  /** One for each kind of input. */
  readonly values?: readonly string[] | undefined;
  readonly headers?: readonly string[] | undefined;
  readonly inputs?: string | undefined;
}

/** One by itself, several as a list, and none not at all. */
export const oneOrList = (texts: readonly string[] = []): string | string[] | undefined =>
  texts.length > 1 ? [...texts] : texts[0];

/** What a drill's app says of the things that the service uses besides Kafka. */
export const surroundingsOf = ({ outputs, calls, depends, reset }: Service): Partial<AppSpec> => ({
  outputs: oneOrList(outputs),
  calls: oneOrList(calls),
  depends: oneOrList(depends),
  reset,
});

export const storeNames = (service: Service): string[] => storesOf(surroundingsOf(service)).map(([name]) => name);

export const kindCount = ({ values }: Service): number => values?.length || 1;

/** "billing" for `python3 billing.py`. */
export function serviceName({ run }: Pick<Service, "run">): string {
  const name = /(?:^|[\s/])([a-z][\w-]{0,30})\.(?:py|[cm]?[jt]s|jar|java|rb|go|sh|php)(?=\s|$)/i.exec(run)?.[1];
  return name && isName(name) && !isOwnGroup(name) ? name : "service";
}
