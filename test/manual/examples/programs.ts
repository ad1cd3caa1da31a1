// Runs the manual's JavaScript and TypeScript against the built library.
import { format } from "node:util";
import { transform } from "esbuild";
import { expect, onTestFinished } from "vitest";
import * as library from "../../../dist/library.js";

const AsyncFunction = (async () => {}).constructor;
const BILLED = new Error("The example has handled a record.");

/**
 * Gives a fragment what its page takes for granted: the library's exports, a cluster whose topic "orders" keeps getting
 * records, a `consumer` in a group, and a function `bill`, which here ends an endless loop.
 */
function preludeOf(cluster) {
  const producer = cluster.producer();
  const writing = setInterval(() => producer.send({ topic: "orders", value: "paid" }).catch(() => {}), 50);
  onTestFinished(() => clearInterval(writing));
  return {
    bootstrapServers: cluster.bootstrapServers,
    consumer: cluster.consumer({ topics: ["orders"], "group.id": "prelude", "enable.auto.commit": false }),
    bill: () => Promise.reject(BILLED),
  };
}

/**
 * The library as an example gets it. Clients and clusters are closed after the test, even if the example leaves them
 * open. Drills run in the simulator, where their time-outs take no time.
 */
function libraryForExample() {
  const closeLater = (made) => (onTestFinished(() => made.close({ force: true })), made);
  const { Producer, Consumer, Admin } = library;
  const clients = Object.entries({ Producer, Consumer, Admin }).map(([name, Client]) => [
    name,
    new Proxy(Client, { construct: (_, [options]) => closeLater(new Client(options)) }),
  ]);
  const startCluster = async (options) => closeLater(await library.startCluster(options));
  const runDrill = (drill, options) => library.runDrill(drill, { simulate: true, ...options });
  return { ...library, ...Object.fromEntries(clients), startCluster, runDrill };
}

/** A comment after a `console.log` is what that call must print. An example that names a server is only compiled. */
export async function checkProgram(source: string, cluster): Promise<void> {
  const body = source.replace(/^import (\{[^}]*\}) from "tidemark";/gm, "const $1 = tidemark;");
  const { code } = await transform(`return (async () => {${body}\n})();`, { loader: "ts", target: "node20" });
  if (/bootstrapServers: |\w:\d{4}\b/.test(source)) return;

  const [tidemark, printed] = [libraryForExample(), []];
  const scope = {
    ...(body === source ? { ...tidemark, ...preludeOf(cluster) } : { tidemark }),
    console: { log: (...values) => printed.push(format(...values)) },
  };
  await new AsyncFunction(...Object.keys(scope), code)(...Object.values(scope)).catch((error) => {
    if (error !== BILLED) throw error;
  });
  const promised = [...source.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, line]) => line);
  expect(printed).toEqual(expect.arrayContaining(promised));
}

function membersOf(value): string[] {
  if (value === null || value === Object.prototype) return [];
  return [...Object.getOwnPropertyNames(value), ...membersOf(Object.getPrototypeOf(value))];
}

/** Whether the library has an export, a method, a field of an error or an option of a client with this name. */
export function isLibraryName(name: string, cluster): boolean {
  const errors = [new library.ProduceError("", "", false), new library.TransactionError("", "", "abort", false)];
  const owners = [library, cluster, cluster.topic("t"), cluster.producer(), cluster.admin(), ...errors];
  if ([...owners, library.Consumer.prototype].some((owner) => membersOf(owner).includes(name))) return true;
  // A client refuses an option that it does not know.
  return [cluster.producer, (options) => cluster.consumer({ topics: ["t"], ...options })].some((make) => {
    try {
      return Boolean(make({ [name]: () => {} }));
    } catch {
      return false;
    }
  });
}
