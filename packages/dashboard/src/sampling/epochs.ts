import type { ReplicaView } from "@tidemark/metadata";

export type Epochs = ReplicaView["epochs"];

/** A log without its contents. An epoch has one leader, so an epoch and an offset together name one record. */
export interface LogShape {
  readonly epochs: Epochs;
  readonly logStartOffset: number;
  readonly leo: number;
}

export function epochAt(epochs: Epochs, offset: number): number | undefined {
  return epochs.findLast(({ startOffset }) => startOffset <= offset)?.epoch;
}

/**
 * A log forgets the epochs of the records that retention has deleted. This puts them back from an `earlier` log, if
 * that had the same first epoch: two logs that share an epoch share all that came before it.
 */
export function withPast(epochs: Epochs, earlier: Epochs): Epochs {
  const shared = earlier.findIndex(
    ({ epoch, startOffset }) => epoch === epochs[0]?.epoch && startOffset < epochs[0].startOffset,
  );
  return shared < 0 ? epochs : [...earlier.slice(0, shared + 1), ...epochs.slice(1)];
}

/** Whether a log with these epochs holds, or once held, the record that an epoch and an offset name. */
export const hasRecord = ({ epochs, leo }: LogShape, epoch: number, offset: number): boolean =>
  offset < leo && (epochAt(epochs, offset) ?? epochs[0]?.epoch) === epoch;

/** The first offset at which both logs hold a record and the records differ, or else where the shorter log ends. */
export function partingOffset(a: LogShape, b: LogShape): number {
  const [from, to] = [Math.max(a.logStartOffset, b.logStartOffset), Math.min(a.leo, b.leo)];
  const candidates = [from, ...[...a.epochs, ...b.epochs].map(({ startOffset }) => startOffset)];
  const differs = (offset: number): boolean =>
    offset >= from && offset < to && epochAt(a.epochs, offset) !== epochAt(b.epochs, offset);
  return Math.min(to, ...candidates.filter(differs));
}
