// Requests to the server of `tidemark up`.

const SILENT = 'The cluster does not answer. Is "tidemark up" still running?';

async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${path}`, init).catch(() => {
    throw new Error(SILENT);
  });
  if (!response.ok) throw new Error(((await response.json()) as { message: string }).message);
  return response;
}

const posting = (body: object): RequestInit => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});

export async function get<T>(path: string): Promise<T> {
  return (await (await request(path)).json()) as T;
}

export async function post<T>(path: string, body: object): Promise<T> {
  return (await (await request(path, posting(body))).json()) as T;
}

/**
 * Starts long work on the server, which answers with a line of JSON for each piece of progress and an empty object at
 * the end. Aborting the signal ends the work.
 */
export async function follow<T>(
  path: string,
  body: object,
  signal: AbortSignal,
  take: (one: T) => void,
): Promise<void> {
  const response = await request(path, { ...posting(body), signal });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader.read().catch(() => undefined);
    if (chunk?.value === undefined) throw new Error(`The run was broken off. ${SILENT}`);
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop()!;
    for (const line of lines) {
      const { progress, failure } = JSON.parse(line) as { progress?: T; failure?: string };
      if (failure !== undefined) throw new Error(failure);
      if (progress === undefined) return;
      take(progress);
    }
  }
}
