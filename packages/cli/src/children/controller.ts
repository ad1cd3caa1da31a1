// The program of the controller process in a cluster that tidemark starts.
import type { ControllerLaunch } from "@tidemark/cluster/node";
import { runController } from "@tidemark/controller/node";
import { runSupervised, tellSupervisor } from "./supervised.ts";

runSupervised({
  async launch(launch: ControllerLaunch) {
    const controller = await runController(launch);
    tellSupervisor({ type: "bound" });
    tellSupervisor({ type: "serving" });
    return controller;
  },
});
