import { ErrorCode, Fetch, groupByTopic } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import { FetchSession } from "../replication/fetch-session.ts";
import { handler } from "../server/handler.ts";

// A connection has at most one lasting session, so one id does for all.
const SESSION_ID = 1;
// A reader that wants many bytes is not read for again after every small append.
const GATHER_MS = 10;

export const fetch = handler(Fetch, async (broker, request, { connection }) => {
  const { clock } = broker.env;
  const lasting = request.replicaId >= 0 && request.sessionEpoch >= 0;
  if (request.sessionEpoch <= 0) {
    connection.fetchSession?.close();
    connection.fetchSession = new FetchSession(broker.replicas, clock, request.replicaId);
  }
  const session = connection.fetchSession;
  if (session === undefined) return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND, topics: [] };
  session.update(request);

  // A consumer may ask for nothing, as Java's does when it closes, and then has nothing to wait for.
  const asksNothing = !lasting && request.topics.every(({ partitions }) => partitions.length === 0);
  const deadline = clock.monotonic() + (asksNothing ? 0 : request.maxWaitMs);
  const maxBytes = Math.min(request.maxBytes, broker.config["fetch.max.bytes"]);
  const read = (): ReturnType<FetchSession["read"]> => session.read(Math.min(maxBytes, broker.server.responseBudget));
  let reading = read();
  while (!reading.urgent && reading.bytes < Math.min(request.minBytes, Math.max(maxBytes, 1))) {
    const waitMs = deadline - clock.monotonic();
    // A follower sends another request when it has a new partition to ask for.
    if (waitMs <= 0 || (lasting && connection.hasBacklog)) break;
    await (reading.bytes > 0 ? sleep(clock, Math.min(waitMs, GATHER_MS)) : session.news.wait(waitMs));
    if (connection.closed) return undefined;
    reading = read();
  }

  if (lasting) session.markSent(reading);
  else {
    session.close();
    connection.fetchSession = undefined;
  }
  return { sessionId: lasting ? SESSION_ID : 0, topics: groupByTopic(reading.answers, ({ answer }) => answer) };
});
