import { isName, isOwnGroup, storesOf, type AppSpec } from "@tidemark/drills";

/** A service as its user describes it. */
export interface Service {
  readonly run: string;
  readonly reads: string;
  readonly writes: readonly string[];
  /** `outputs`, `calls`, `depends` and `reset` mean the same as for an app in a drill file. */
  readonly outputs?: readonly string[] | undefined;
  readonly calls?: readonly string[] | undefined;
  readonly depends?: readonly string[] | undefined;
  readonly reset?: string | undefined;
  /** True if the service's lines on standard output are the work itself. */
  readonly prints?: boolean;
  readonly deadLetter?: readonly string[];
  readonly ignore?: readonly string[];
  readonly ordered?: boolean;
  readonly key?: string | undefined;
  /** One template for each kind of input. */
  readonly values?: readonly string[] | undefined;
  readonly headers?: readonly string[] | undefined;
  readonly inputs?: string | undefined;
}

/** Writes a list as a drill file would: one text by itself, several as a list, and none as undefined. */
export const oneOrList = (texts: readonly string[] = []): string | string[] | undefined =>
  texts.length > 1 ? [...texts] : texts[0];

/** The keys of a drill's app that describe what the service uses besides Kafka. */
export const surroundingsOf = ({ outputs, calls, depends, reset }: Service): Partial<AppSpec> => ({
  outputs: oneOrList(outputs),
  calls: oneOrList(calls),
  depends: oneOrList(depends),
  reset,
});

export const storeNames = (service: Service): string[] => storesOf(surroundingsOf(service)).map(([name]) => name);

export const kindCount = ({ values }: Service): number => values?.length || 1;

/** Names a service after its script: "billing" for `python3 billing.py`. */
export function serviceName({ run }: Pick<Service, "run">): string {
  const name = /(?:^|[\s/])([a-z][\w-]{0,30})\.(?:py|[cm]?[jt]s|jar|java|rb|go|sh|php)(?=\s|$)/i.exec(run)?.[1];
  return name && isName(name) && !isOwnGroup(name) ? name : "service";
}
