// The admin client and the checks that the commands which speak Kafka's protocol share.
import { Admin, type TopicDescription } from "@tidemark/client";
import { adminConfigs, pickSettings } from "@tidemark/metadata";
import { topicNameProblem } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { findTarget, type Target, type TargetArguments } from "./target.ts";

/** Opens an admin client with Kafka's own long time-outs, for a command that may have to wait for the cluster. */
export async function openAdmin(argv: TargetArguments): Promise<Admin & AsyncDisposable> {
  const { env, bootstrapServers, settings } = await findTarget(argv, adminConfigs);
  const admin = new Admin(env, { bootstrapServers, ...settings });
  return Object.assign(admin, { [Symbol.asyncDispose]: () => admin.close() });
}

/** Calls `use` with an admin client that gives up after 10 s and not Kafka's minute, since a person is waiting. */
export async function withAdmin<T>(
  { env, bootstrapServers, settings }: Target,
  use: (admin: Admin) => Promise<T>,
): Promise<T> {
  const admin = new Admin(env, {
    bootstrapServers,
    "request.timeout.ms": 10_000,
    "default.api.timeout.ms": 10_000,
    ...pickSettings(adminConfigs, settings),
  });
  try {
    return await use(admin);
  } finally {
    await admin.close();
  }
}

export function checkTopic(name: string | undefined): void {
  const problem = name === undefined ? undefined : topicNameProblem(name);
  if (problem) throw new BadInputError(problem);
}

export function checkPartition({ name, partitions }: TopicDescription, partition = 0): void {
  if (partition < partitions.length) return;
  throw new BadInputError(`${name} has no partition ${partition}. Choose one from 0 to ${partitions.length - 1}.`);
}
