import { closest, distance } from "fastest-levenshtein";

/** Whether `short` is `long` with letters left out, as "min.isr" is "min.insync.replicas". */
function abbreviates(short: string, long: string): boolean {
  let matched = 0;
  for (const letter of long) if (letter === short[matched]) matched++;
  return matched === short.length && long[0] === short[0];
}

/** The valid word that `word` was most likely meant to be. */
export function nearest(word: string, valid: readonly string[]): string {
  const short = word.slice(0, 100).toLowerCase();
  const lowered = valid.map((candidate) => candidate.toLowerCase());
  const best = closest(short, lowered);
  const longer = short.length > 3 ? lowered.toSorted((a, b) => a.length - b.length) : [];
  const likely = longer.find((one) => one.includes(short)) ?? longer.find((one) => abbreviates(short, one));
  return valid[lowered.indexOf(distance(short, best) <= 2 ? best : (likely ?? best))]!;
}

/** The config name that `word` misspells, if any. An abbreviation can mean only a name in `common`. */
export function misspelt(word: string, valid: readonly string[], common: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase().replace(/[_-]/g, ".");
  const best = closest(typed, [...valid]);
  if (distance(typed, best) <= (typed.length < 6 ? 1 : 2)) return best;
  const family = `${typed.split(".")[0]}.`;
  // A long name holds the letters of many short words by chance.
  const isShortFor = (name: string): boolean => 3 * typed.length >= name.length && abbreviates(typed, name);
  const meant = common.filter((name) => typed.includes(".") && name.startsWith(family) && isShortFor(name));
  return meant.toSorted((a, b) => a.length - b.length)[0];
}
