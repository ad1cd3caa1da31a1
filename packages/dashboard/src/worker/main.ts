// The page's Web Worker. It runs the real controller, brokers and clients in the simulator, off the page's own thread.
import "./without-eval.ts";
import { expose, proxy, type ProxyMarked } from "comlink";
import { findRemedies, formatDrill, type DrillReport, type HarmDone } from "@tidemark/drills";
import { replayer, simulate } from "@tidemark/simulator";
import type { LessonFile } from "../course/chapter-file.ts";
import { runIncident, runLesson, turnOf } from "../course/run-chapter.ts";
import type { SandboxSource, ShownSandbox } from "../sandbox/model.ts";
import { checkRunsInPage } from "../sandbox/sandbox-drill.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { SEED } from "../sandbox/session.ts";
import { remediesOf } from "../story/ending.ts";
import type { DrillProgress, DrillRequest, MatrixView, RemediesView } from "../story/model.ts";
import { ranOn, recordMatrix } from "../story/record-drills.ts";
import { readRequest, recordRequested } from "../story/requested-drill.ts";
import { SandboxPlayer } from "./sandbox-player.ts";

/** The simulation needs no time limit, since every wait in a drill has a deadline of its own. */
const UNLIMITED = { limitMs: Infinity };

const simulator = {
  runLesson,
  runIncident,
  turnOf: (lesson: LessonFile): string => formatDrill(turnOf(lesson)),

  /** The drill's text, with the settings of the requested contrast in it. */
  textOf: (request: DrillRequest): string => JSON.stringify(readRequest(request).drill),

  runDrill(request: DrillRequest, tell: (progress: DrillProgress) => void): Promise<DrillReport> {
    const requested = readRequest(request);
    checkRunsInPage(requested.drill);
    return simulate(
      SEED,
      (world) => recordRequested(world.startCluster, requested, { simulate: true, tell }),
      UNLIMITED,
    );
  },

  async findRemedies(request: DrillRequest, harm: HarmDone): Promise<RemediesView> {
    return remediesOf(
      await findRemedies(checkRunsInPage(readRequest(request).drill), harm, { replay: replayer(SEED) }),
    );
  },

  async runMatrix(onProgress: (part: MatrixView) => void): Promise<void> {
    await simulate(SEED, (world) => recordMatrix(world.startCluster, { onProgress, ranOn: ranOn(true) }), UNLIMITED);
  },

  async openSandbox(
    source: SandboxSource,
    show: (state: ShownSandbox) => unknown,
    fail: (message: string) => unknown,
  ): Promise<SandboxPlayer & ProxyMarked> {
    return proxy(new SandboxPlayer(await Sandbox.open(source), show, fail));
  },
};

export type Simulator = typeof simulator;

expose(simulator);
