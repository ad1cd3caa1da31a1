// The environment that Docker Compose gives a service.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseEnv } from "node:util";
import { readSmallFile } from "./properties-file.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

export interface ComposeService {
  readonly image?: string;
  readonly environment?: readonly unknown[] | Readonly<Record<string, unknown>>;
  readonly env_file?: unknown;
  readonly extends?: unknown;
  readonly command?: unknown;
  readonly entrypoint?: unknown;
  readonly volumes?: unknown;
}

/** A folder does not count, since one named `.env` is often a Python environment. */
const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

const readEnvFile = (path: string): Variables => (isFile(path) ? (parseEnv(readSmallFile(path)) as Variables) : {});

/**
 * Returns the variables that `${NAME}` may stand for. The shell's variables win over those in the `.env` beside the
 * file.
 */
export function shellVariables(composeFile: string): Variables {
  const path = resolve(dirname(composeFile), ".env");
  return { ...readEnvFile(path), ...process.env };
}

/** A variable that is not set and has no default stays as it is written, so that a message can show its name. */
export function interpolate(text: string, shell: Variables): string {
  const pattern = /\$(?:\$|(\w+)|\{(\w+)(?:(:?)([-?])([^{}]*))?\})/g;
  return text.replace(
    pattern,
    (whole, bare?: string, braced?: string, colon?: string, kind?: string, rest?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return "$";
      const isSet = Object.hasOwn(shell, name) && !(colon && shell[name] === "");
      return isSet ? shell[name]! : kind === "-" ? rest! : whole;
    },
  );
}

export function environmentOf(
  service: ComposeService,
  composeFile: string,
  shell: Variables,
): { variables: Variables; missingFile: string | undefined } {
  const files = [service.env_file || []].flat().map((entry) => {
    const { path, required } = typeof entry === "string" ? { path: entry, required: "true" } : Object(entry);
    return { path: resolve(dirname(composeFile), interpolate(String(path), shell)), isRequired: required !== "false" };
  });
  const inFiles = files.flatMap(({ path }) => Object.entries(readEnvFile(path)));
  const given = service.environment || [];
  const own = Array.isArray(given) ? given.map((line) => String(line).split(/=(.*)/s)) : Object.entries(given);
  // A variable that is listed without a value takes its value from the shell.
  const filled = [...inFiles, ...own].map(([name, value]) => [
    name,
    value && typeof value === "string" ? interpolate(value, shell) : shell[name!],
  ]);
  return {
    variables: Object.fromEntries(filled.filter(([, value]) => value)),
    missingFile: files.find(({ path, isRequired }) => isRequired && !isFile(path))?.path,
  };
}
