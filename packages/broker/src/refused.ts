/** An expected failure, with the error code that answers it. */
export interface Refused {
  readonly kind: "refused";
  readonly errorCode: number;
}

export const refused = (errorCode: number): Refused => ({ kind: "refused", errorCode });
