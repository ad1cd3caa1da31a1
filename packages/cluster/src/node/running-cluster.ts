// How a command finds the `tidemark up` that runs in a folder, and sends it a request.
import { readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BadInputError, ExplainedError } from "@tidemark/runtime";

const RUN_FILE = "running.json";
const ANSWER_TIMEOUT_MS = 10_000;

/** Another cluster may have taken the port of one that was killed, so each request names the run that it is for. */
export const RUN_HEADER = "tidemark-run";
export const WRONG_RUN_STATUS = 410;

interface RunAddress {
  readonly url: string;
  readonly runId: string;
}

/**
 * An id that stays the same when a folder is renamed or reached through a link. A copy of the folder has another id.
 */
async function identityOf(dir: string): Promise<string> {
  const { dev, ino } = await stat(dir, { bigint: true });
  return `${dev}:${ino}`;
}

/** Lets commands find this `tidemark up` through its folder, until the returned function is called. */
export async function announceRun(dir: string, run: RunAddress): Promise<() => Promise<void>> {
  await writeFile(join(dir, RUN_FILE), `${JSON.stringify({ ...run, folder: await identityOf(dir) })}\n`);
  return () => rm(join(dir, RUN_FILE), { force: true });
}

/** Asks the `tidemark up` that runs in `dir`. With a body it is a POST, which may take as long as it needs. */
export async function askRunningCluster<T>(dir: string, path: string, body?: object): Promise<T> {
  const absent = new ExplainedError(
    `No cluster is running in ${dir}. Start one with "tidemark up", or name its folder with --dir.`,
  );
  let response: Response;
  try {
    const { url, runId, folder } = JSON.parse(await readFile(join(dir, RUN_FILE), "utf8")) as RunAddress & {
      folder: string;
    };
    // A copy of the folder has the file too, which leads to the original's cluster.
    if (folder !== (await identityOf(dir))) throw absent;
    const headers = { [RUN_HEADER]: runId, "content-type": "application/json" };
    response = await fetch(
      `${url}/api/${path}`,
      body
        ? { headers, method: "POST", body: JSON.stringify(body) }
        : { headers, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) },
    );
  } catch (error) {
    if ((error as Error).name !== "TimeoutError") throw absent;
    throw new ExplainedError(`The "tidemark up" in ${dir} does not answer. If it is suspended, resume it.`);
  }
  if (response.status === WRONG_RUN_STATUS || response.headers.get(RUN_HEADER) === null) throw absent;
  const answer = (await response.json()) as T & { message: string };
  if (response.ok) return answer;
  throw response.status === 400 ? new BadInputError(answer.message) : new ExplainedError(answer.message);
}
