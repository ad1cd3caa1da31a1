import { brokers, capitalised, counted } from "../format.ts";
import type { Picture, ReplicaRow } from "../index.ts";

export interface Headline {
  readonly tone: "good" | "warning" | "bad";
  readonly label: string;
  readonly text: string;
}

function offline({ isr, elr }: Picture): string {
  const safe = [...isr, ...elr];
  const awaited =
    safe.length > 0 ? `A clean election needs broker ${safe.join(" or ")}.` : "No clean election is possible.";
  return `Nothing can be written or read. ${awaited}`;
}

function belowMinIsr({ isr, minIsr, elrEnabled }: Picture): string {
  const others = elrEnabled
    ? "Other writes are stored, and the high watermark stands still."
    : "acks=0 and acks=1 writes still go in.";
  return `The ISR has ${isr.length} of the ${minIsr} replicas it needs, so acks=all writes are refused. ${others}`;
}

/** The one thing to know about the picture, worst first. */
export function headlineOf(picture: Picture): Headline {
  const { leader, leaderEpoch, isr, rows, highWatermark } = picture;
  const those = (test: (row: ReplicaRow) => boolean): number[] => rows.filter(test).map(({ broker }) => broker);
  const say = (tone: Headline["tone"], label: string, text: string): Headline => ({
    tone,
    label,
    text: capitalised(text),
  });
  const leading = rows.find(({ role }) => role === "leader");
  if (!leading) return say("bad", "Offline", offline(picture));

  const stale = those(({ role }) => role === "stale-leader");
  const diverged = those(({ records }) => records.some(({ state }) => state === "diverged"));
  const slow = those((row) => row.holdsBackHighWatermark);
  const outside = those(({ set }) => set !== "isr");
  if (leading.state !== "up") {
    const state = leading.state === "silent" ? "does not answer" : `is ${leading.state}`;
    return say("bad", "Leader away", `broker ${leader} ${state}, and stays leader until the controller fences it.`);
  }
  if (stale.length > 0) {
    const risk = "What it accepts now will be lost.";
    return say("bad", "Two leaders", `${brokers(stale)} has not heard that broker ${leader} took over. ${risk}`);
  }
  if (diverged.length > 0) {
    return say("bad", "Diverged", `leader ${leader} does not have the striped records on ${brokers(diverged)}.`);
  }
  if (isr.length < picture.minIsr) return say("bad", "Below min ISR", belowMinIsr(picture));
  if (slow.length > 0) {
    const waiting = counted(leading.leo - highWatermark, "record");
    return say("warning", "Waiting", `${waiting} cannot be committed without ${brokers(slow)}, still in the ISR.`);
  }
  if (outside.length > 0) {
    const copies = isr.length === 1 ? "the leader's copy alone" : `${isr.length} copies`;
    return say("warning", "Under-replicated", `the ISR lacks ${brokers(outside)}, so acks=all now means ${copies}.`);
  }
  const away = those(({ state }) => state !== "up");
  if (away.length > 0) return say("warning", "Follower away", `the ISR still lists ${brokers(away)}.`);
  return say("good", "In sync", `broker ${leader} leads in epoch ${leaderEpoch}, and every replica is in the ISR.`);
}
