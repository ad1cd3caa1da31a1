// The dashboard is one web page, which serves as the live view, the sandbox, the course and a drill's report.
//
// Three folders each run in one place:
//   node/      Node. The server of `tidemark up`, the course's files, and the HTML file that holds the page.
//   page/      The browser's main thread. It only draws what it is sent, and has a folder for each part of the page.
//   worker/    The page's Web Worker, which runs the simulator for the sandbox, the course and the drills.
//
// The other folders reach the world only through a cluster's Environment, so Node and the worker can both run them:
//   sampling/  Looks at a running cluster again and again. Each look gives a `Moment`.
//   picture/   Turns one partition of a moment into a `Picture`: its replicas' records, side by side.
//   ledger/    Puts the ledger's counts and explanations into the form that the page shows.
//   live/      The live view of `tidemark up`, with its demo traffic and the writes that are made from the page.
//   story/     Records a drill as a `Story` that the page can step through. A report is a page with stories in it.
//   sandbox/   A simulated cluster that the user plays with, and the messages that its nodes exchange.
//   course/    Runs the lessons and incidents whose files are in the repository's course/ folder.
//   chinese/   Events and remedies in Chinese.
//
// The files named model.ts, and page-data.ts, define all that passes between the page and the rest.
export { DEMO_TOPIC } from "./live/demo.ts";
export * from "./live/live-view.ts";
export * from "./model.ts";
export * from "./page-data.ts";
export * from "./picture/meaning.ts";
export * from "./sampling/sampler.ts";
export * from "./story/ending.ts";
export * from "./story/model.ts";
export * from "./story/record-drills.ts";
