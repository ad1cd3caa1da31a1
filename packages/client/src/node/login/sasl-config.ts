import { ConfigError } from "@tidemark/metadata";
import { parseJaas } from "./jaas.ts";
import { oneOf, type LoginOptions } from "./names.ts";

export const MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

export interface Credentials {
  readonly mechanism: (typeof MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
  /** Whether `username` and `password` are a delegation token's id and HMAC. */
  readonly isToken: boolean;
}

/** The ways to log in that tidemark lacks. Each pattern matches a mechanism's name or a login module's name. */
const LACKING: readonly [RegExp, string][] = [
  [/^(GSSAPI|Krb5LoginModule)$/i, "Kerberos"],
  [/^OAuthBearer/i, "OAuth"],
  [/^(AWS_MSK_IAM|IAMLoginModule)$/i, "AWS IAM"],
];
const WAY_OUT = "Ask for a PLAIN or SCRAM user, or for a client certificate, and a listener that takes it.";

export function readCredentials(options: LoginOptions): Credentials {
  const named = oneOf(options, "sasl.mechanism", "sasl.mechanisms");
  const jaasText = oneOf(options, "sasl.jaas.config")?.value;
  const jaas = jaasText === undefined ? undefined : parseJaas(jaasText);
  const lacking = LACKING.find(([pattern]) => pattern.test(named?.value ?? "") || pattern.test(jaas?.module ?? ""));
  if (lacking) throw new ConfigError("sasl.mechanism", `tidemark cannot log in with ${lacking[1]}. ${WAY_OUT}`);
  const mechanism = MECHANISMS.find((one) => one === named?.value.toUpperCase());
  if (!mechanism) {
    const why = named ? "" : " Without it the mechanism is Kerberos, which tidemark lacks.";
    throw new ConfigError(
      "sasl.mechanism",
      `Set ${named?.name ?? "sasl.mechanism"} to ${MECHANISMS.join(" or ")}.${why}`,
    );
  }

  const either = (field: "username" | "password"): string => {
    const name = `sasl.${field}` as const;
    // The value is not trimmed, since a password may end in a space.
    const [own, inJaas] = [String(options[name] ?? ""), jaas?.options.get(field) ?? ""];
    if (own && inJaas && own !== inJaas) throw new ConfigError(name, `${name} and sasl.jaas.config differ. Keep one.`);
    if (own || inJaas) return own || inJaas;
    throw new ConfigError(name, `${mechanism} needs a ${field}. Give it in sasl.jaas.config or as ${name}.`);
  };
  const isToken = jaas?.options.get("tokenauth")?.toLowerCase() === "true";
  return { mechanism, username: either("username"), password: either("password"), isToken };
}
