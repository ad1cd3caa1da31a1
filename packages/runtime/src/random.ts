/** Sixteen random bytes in base64url, the form of Kafka's cluster, topic and incarnation ids. */
export function randomId(random: () => number): string {
  return Buffer.from(Array.from({ length: 16 }, () => Math.floor(random() * 256))).toString("base64url");
}
