import { runBroker } from "@tidemark/broker/node/run-broker";
import { faultyControllerLink } from "@tidemark/lab/faulty-controller-link";
import type { BrokerLaunch } from "@tidemark/lab/node/child-messages";
import { kafkaFrameInspector } from "@tidemark/protocol";
import { FaultSwitch, faultyEnvironment, notingFlushes } from "@tidemark/runtime";
import { exitWith } from "../exit.ts";
import { runSupervised, tellSupervisor } from "./supervised.ts";

let faults: FaultSwitch | undefined;

// Only a broker that the lab starts is wrapped in faults; `tidemark broker` runs the same code bare.
runSupervised({
  async launch({ faults: initialFaults, flushNotes, ...options }: BrokerLaunch) {
    const faultSwitch = (faults = new FaultSwitch(options.id, initialFaults));
    const broker = await runBroker({
      ...options,
      wrapEnvironment: (env) =>
        faultyEnvironment({ ...env, disk: notingFlushes(env.disk, flushNotes) }, faultSwitch, kafkaFrameInspector),
      wrapLink: (link, env) => faultyControllerLink(link, faultSwitch, env.clock),
    });
    tellSupervisor({
      type: "bound",
      ports: { kafka: broker.address.port, http: Number(new URL(broker.httpUrl).port) },
    });
    broker.serving.then(() => tellSupervisor({ type: "serving" }), exitWith);
    return broker;
  },
  setFaults: (next) => faults?.set(next),
});
