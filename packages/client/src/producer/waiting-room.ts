import type { ProduceError } from "./errors.ts";
import type { ProducerRecord, RecordMetadata } from "./record.ts";

export interface WaitingSend {
  readonly record: ProducerRecord;
  readonly size: number;
  deadline: number;
  readonly resolve: (result: Promise<RecordMetadata>) => void;
  readonly reject: (error: ProduceError) => void;
  next?: WaitingSend;
}

/**
 * Holds the sends that wait for metadata or buffer space, where Java's producer would block the thread. The sends to
 * one topic keep their order.
 */
export class WaitingRoom {
  private readonly lines = new Map<string, { first: WaitingSend; last: WaitingSend }>();

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  has(topic: string): boolean {
    return this.lines.size > 0 && this.lines.has(topic);
  }

  add(record: ProducerRecord, size: number, deadline: number): Promise<RecordMetadata> {
    return new Promise((resolve, reject) => {
      const send: WaitingSend = { record, size, deadline, resolve, reject, next: undefined };
      const line = this.lines.get(record.topic);
      if (line) line.last = line.last.next = send;
      else this.lines.set(record.topic, { first: send, last: send });
    });
  }

  rejectAll(error: ProduceError): void {
    this.release((send) => {
      send.reject(error);
      return true;
    });
  }

  /**
   * Removes sends from the front of each topic's line for as long as `leaves` returns true. Returns the nearest
   * deadline of the sends that stay.
   */
  release(leaves: (send: WaitingSend) => boolean): number {
    let deadline = Infinity;
    for (const [topic, line] of this.lines) {
      let send: WaitingSend | undefined = line.first;
      while (send && leaves(send)) send = send.next;
      if (send) deadline = Math.min(deadline, (line.first = send).deadline);
      else this.lines.delete(topic);
    }
    return deadline;
  }
}
