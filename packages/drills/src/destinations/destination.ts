// A destination is wherever an app's work goes: a topic, a store, an API or standard output.

/** A record, a row, a call or a line that holds an input's token. */
export interface Output {
  readonly token: string;
  readonly seenAt: number;
  /** The earliest that it can have been written, where the destination is read so seldom that this matters. */
  readonly notBefore?: number;
  /** Outputs have an order only within one stream: a partition, an API, or one process's standard output. */
  readonly stream: number;
  readonly position: number;
}

export interface Destination {
  readonly outputs: readonly Output[];
  /** It rises whenever `outputs` changes. */
  readonly version: number;
  /** Finishes the sentence "The app has no output here: ...", if something other than outputs has come. */
  readonly silenceHint: string | undefined;
}

export const describeStrays = (what: string): string =>
  `${what}, and none holds an input's token. An output must keep what {id} or {uuid} became`;
