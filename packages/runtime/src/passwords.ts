// Keeps the passwords in users' addresses and commands out of all that tidemark prints or writes.

/** A password stands in a URL, or after a word such as PGPASSWORD. A value that begins with $ is only a variable. */
const PLACES = [
  String.raw`(?<=://[^\s:/@]*:)(?!\$)\S+(?=@)`,
  String.raw`(?<=(?:password|_pwd|[;\s]pwd)=')[^']+`,
  String.raw`(?<=(?:password|_pwd|[;\s]pwd)=")(?!\$)[^"]+`,
  String.raw`(?<=(?:password|_pwd|[;\s]pwd)=)(?!\$)[^\s&;'"]+`,
];

/** A shorter password is replaced only as a whole word, since it may be part of an innocent word. */
const UNMISTAKABLE_CHARS = 6;

export const passwordsIn = (text: string): string[] => text.match(new RegExp(PLACES.join("|"), "gi")) ?? [];

function anywhere(password: string): string {
  const literal = password.replace(/[^\w]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return password.length < UNMISTAKABLE_CHARS ? `(?<![a-z\\d])${literal}(?![a-z\\d])` : literal;
}

/** Replaces whatever stands in a password's place, and the `known` passwords wherever they stand. */
export function replacePasswords(
  text: string,
  known: readonly string[],
  replacement: (password: string, index: number) => string,
): string {
  const literals = known.toSorted((a, b) => b.length - a.length).map(anywhere);
  return text.replace(new RegExp([...literals, ...PLACES].join("|"), "gi"), replacement);
}

export const hidePasswords = (text: string, known: readonly string[] = []): string =>
  replacePasswords(text, known, () => "***");
