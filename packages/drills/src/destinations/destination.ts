// A destination is wherever an app's work goes: a topic, a store, an API or standard output.

/** A record, a row, a call or a line that holds an input's token. */
export interface Output {
  readonly token: string;
  readonly seenAt: number;
  /**
   * The earliest time at which the output can have been written. Only a store sets it, since a store is read seldom.
   */
  readonly notBefore?: number;
  /** Outputs have an order only within one stream: a partition, an API, or one process's standard output. */
  readonly stream: number;
  readonly position: number;
}

export interface Destination {
  readonly outputs: readonly Output[];
  /** A counter that rises whenever `outputs` changes. */
  readonly version: number;
  /**
   * A hint at why the destination has no outputs, if something else has arrived there. It follows a colon in a message.
   */
  readonly silenceHint: string | undefined;
}

export const describeStrays = (what: string): string =>
  `${what}, and none holds an input's token. An output must contain the token that {id} or {uuid} put into its input`;
