/**
 * The offsets in [`from`, `to`), as the leader of `epoch` wrote them. An epoch has one leader, so an epoch and an
 * offset together name one record, on whichever replica it lies. A few spans therefore describe a whole log.
 */
export interface EpochSpan {
  readonly epoch: number;
  readonly from: number;
  readonly to: number;
}

export const spanAt = (log: readonly EpochSpan[], offset: number): EpochSpan | undefined =>
  log.find(({ from, to }) => from <= offset && offset < to);

/** Whether a log has the record that the leader of `epoch` wrote at `offset`. */
export const holds = (log: readonly EpochSpan[], epoch: number, offset: number): boolean =>
  spanAt(log, offset)?.epoch === epoch;

/** The part of a log that lies in [`from`, `to`). */
export function clip(log: readonly EpochSpan[], from: number, to: number): EpochSpan[] {
  return log
    .map((span) => ({ epoch: span.epoch, from: Math.max(span.from, from), to: Math.min(span.to, to) }))
    .filter((span) => span.from < span.to);
}

/**
 * Sorts the parts of one log, and joins the parts of each epoch into one span. A gap between two records of one epoch
 * is closed, since whatever lay there was of that epoch too.
 */
export function joinSpans(parts: readonly EpochSpan[]): EpochSpan[] {
  const log: { epoch: number; from: number; to: number }[] = [];
  for (const { epoch, from, to } of parts.toSorted((a, b) => a.from - b.from)) {
    const last = log.at(-1);
    if (last?.epoch === epoch) last.to = Math.max(last.to, to);
    else log.push({ epoch, from, to });
  }
  return log;
}
