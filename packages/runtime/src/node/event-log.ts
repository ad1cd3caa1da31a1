import pino from "pino";

/** Writes JSON lines to standard output synchronously, so that `kill -9` cannot lose an event that took effect. */
export function eventLog(): (event: object) => void {
  const logger = pino({ base: null, timestamp: false }, pino.destination({ fd: 1, sync: true }));
  return (event) => logger.info(event);
}
