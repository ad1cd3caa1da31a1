import type { Clock, Disk, DiskFile, Environment, Network } from "../environment.ts";
import { DiskError } from "../errors.ts";
import { sleep } from "../timing.ts";
import type { FaultSwitch } from "./fault-switch.ts";
import { FaultySocket, type FrameInspector } from "./faulty-socket.ts";

export type { FrameInspector };

/** Wraps a broker's environment in link and disk faults, so that the broker's own code knows nothing of them. */
export function faultyEnvironment(env: Environment, faults: FaultSwitch, inspector: FrameInspector): Environment {
  return {
    ...env,
    network: faultyNetwork(env.network, env.clock, faults, inspector),
    disk: faultyDisk(env.disk, env.clock, faults),
  };
}

function faultyNetwork(network: Network, clock: Clock, faults: FaultSwitch, inspector: FrameInspector): Network {
  return {
    async connect(address, options) {
      const socket = await network.connect(address, options);
      return options.peer === undefined ? socket : new FaultySocket(socket, faults, clock, { dialled: options.peer });
    },
    listen: (address, limits, accept) =>
      network.listen(address, limits, (socket) =>
        accept(new FaultySocket(socket, faults, clock, { accepted: inspector })),
      ),
  };
}

function faultyDisk(disk: Disk, clock: Clock, faults: FaultSwitch): Disk {
  const needSpace = (path: string): void => {
    if (faults.isDiskFull()) throw new DiskError("ENOSPC", path);
  };
  return {
    ...disk,
    open(path): DiskFile {
      const file = disk.open(path);
      return {
        ...file,
        append(parts) {
          needSpace(path);
          file.append(parts);
        },
      };
    },
    writeFile(path, data, options) {
      needSpace(path);
      disk.writeFile(path, data, options);
    },
    busy: () => (faults.diskDelayMs() > 0 ? slowWrite(clock, faults) : disk.busy()),
  };
}

/** The wait ends early when the fault is healed, so that one long delay cannot outlast the fault. */
function slowWrite(clock: Clock, faults: FaultSwitch): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      unwatch();
      resolve();
    };
    const unwatch = faults.watch(() => faults.diskDelayMs() === 0 && finish());
    void sleep(clock, faults.diskDelayMs()).then(finish);
  });
}
