// The program of each broker process in a cluster that tidemark starts.
import { runBroker } from "@tidemark/broker/node";
import { faultyControllerLink, gatedEnvironment, kafkaFrameInspector, keepingDiscards } from "@tidemark/cluster";
import type { BrokerLaunch } from "@tidemark/cluster/node";
import { FaultSwitch, faultyEnvironment, notingFlushes } from "@tidemark/runtime";
import { exitWith } from "../exit.ts";
import { askForTurn, runSupervised, tellSupervisor } from "./supervised.ts";

let faults: FaultSwitch | undefined;

// Only this program wraps a broker in faults. `tidemark broker` runs the same broker code without them.
runSupervised({
  async launch({ faults: initialFaults, flushNotes, ...options }: BrokerLaunch) {
    const faultSwitch = (faults = new FaultSwitch(options.id, initialFaults));
    const broker = await runBroker({
      ...options,
      wrapEnvironment: (env, emit, metadata) => {
        const gated = gatedEnvironment(env, {
          broker: options.id,
          faults: faultSwitch,
          emit,
          metadata,
          takeTurn: askForTurn,
        });
        return faultyEnvironment(
          { ...gated, disk: notingFlushes(env.disk, flushNotes) },
          faultSwitch,
          kafkaFrameInspector,
        );
      },
      wrapEmit: (emit, { disk, clock }) => keepingDiscards(emit, { broker: options.id, disk, dir: options.dir }, clock),
      wrapLink: (link, env) => faultyControllerLink(link, faultSwitch, env.clock),
    });
    tellSupervisor({ type: "bound" });
    broker.serving.then(() => tellSupervisor({ type: "serving" }), exitWith);
    return broker;
  },
  setFaults: (next) => faults?.set(next),
});
