// Finds the passwords in a drill's addresses and commands, so that no output or saved file shows them.
import { passwordsIn, replacePasswords } from "@tidemark/runtime";
import { dependsOf } from "../language/app-spec.ts";
import { mapCommands } from "../language/map-commands.ts";
import type { Drill } from "../language/schema.ts";
import { parseDependencyAddress, VARIABLE_IN_ADDRESS } from "./address.ts";

type Variables = Readonly<Record<string, string | undefined>>;

export const fillAddress = (address: string, variables: Variables): string =>
  address.replace(VARIABLE_IN_ADDRESS, (reference, name: string) => variables[name] ?? reference);

/** A client library decodes a URL's escapes, and may print the password in that decoded form. */
const unescaped = (password: string): string =>
  new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get("p")!;

/**
 * The passwords that must be hidden wherever they appear. A password that is also another part of the address, such as
 * the user's name, is left out: hiding that word everywhere would give the password away.
 */
export function passwordsOf(drill: Drill, variables: Variables = {}): string[] {
  const addresses = Object.values(drill.apps ?? {}).flatMap((app) =>
    dependsOf(app).map(([, address]) => fillAddress(address, variables)),
  );
  const found = addresses.flatMap((address) => parseDependencyAddress(address)?.passwords ?? []);
  mapCommands(drill, (command) => (found.push(...passwordsIn(command)), command));
  const isPlainWord = (password: string): boolean =>
    addresses.some((address) => {
      const words = replacePasswords(address, [], () => "").split(/[^\w-]/);
      return passwordsIn(address).includes(password) && words.includes(password);
    });
  const secrets = found.filter((password) => !isPlainWord(password) && !password.match(VARIABLE_IN_ADDRESS));
  return [...new Set(secrets.flatMap((password) => [password, unescaped(password)]))];
}

/** Spells a reference to a shell variable so that it works after `start`, which may have left a quote open. */
function inShell(name: string, start: string): string {
  const open = /['"]/.exec(start.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'|(['"]).*/gs, "$1"))?.[0];
  return open === '"' ? `\${${name}}` : open ? `'"$${name}"'` : `"$${name}"`;
}

/** The drills as they may be printed or saved, with a variable in place of each password. */
export function withoutPasswords(drills: readonly Drill[]): { drills: Drill[]; variables: string[] } {
  const names = new Map<string, string>();
  const nameOf = (password: string): string => {
    if (!names.has(password)) names.set(password, `TIDEMARK_PASSWORD${names.size > 0 ? `_${names.size + 1}` : ""}`);
    return names.get(password)!;
  };
  const cleaned = drills.map((drill) => {
    const known = passwordsOf(drill);
    const apps = Object.entries(drill.apps ?? {}).map(([name, app]) => {
      const depends = dependsOf(app).map(([variable, address]) => [
        variable,
        replacePasswords(address, known, (password) => `\${${nameOf(password)}}`),
      ]);
      return [name, app.depends ? { ...app, depends: Object.fromEntries(depends) } : app];
    });
    return mapCommands({ ...drill, apps: Object.fromEntries(apps) }, (command) =>
      replacePasswords(command, known, (password, index) => inShell(nameOf(password), command.slice(0, index))),
    );
  });
  return { drills: cleaned, variables: [...names.values()] };
}
