import type { OffsetRange } from "../model.ts";

const PLAIN = new Intl.NumberFormat("en-US");
export const formatNumber = (value: number): string => PLAIN.format(value);
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });
export const compact = (value: number): string => COMPACT.format(value);
export const clockTime = (time: number): string => new Date(time).toTimeString().slice(0, 8);
/** Such as "1 record" or "1,200 records". */
export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
/** Capitalises a sentence, unless it begins with a topic's name, as "orders: …" does. */
export const capitalised = (text: string): string =>
  /^\S*(:|[._\d]\w)/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);

export function brokers(ids: readonly number[]): string {
  return `${ids.length === 1 ? "broker" : "brokers"} ${new Intl.ListFormat("en-GB").format(ids.map(String))}`;
}

export function offsets({ from, to }: OffsetRange): string {
  return to - from === 1 ? `offset ${formatNumber(from)}` : `offsets ${formatNumber(from)}–${formatNumber(to - 1)}`;
}

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}
