import { ControllerUnreachableError, type ControllerLink } from "@tidemark/metadata";
import { sleep, type Clock, type FaultSwitch } from "@tidemark/runtime";

/**
 * Applies link faults to a broker's calls to the controller. A call stalls while the link is cut, and fails as a reset
 * connection when the link is healed.
 */
export function faultyControllerLink(link: ControllerLink, faults: FaultSwitch, clock: Clock): ControllerLink {
  return {
    call: (name, request, timeoutMs) =>
      new Promise((resolve, reject) => {
        let stalled = faults.isCut("controller");
        const settle = (finish: () => void): void => {
          timer.cancel();
          unwatch();
          finish();
        };
        const fail = (problem: string): void => settle(() => reject(new ControllerUnreachableError(problem)));
        const timer = clock.setTimer(timeoutMs, () => fail(`no answer within ${timeoutMs} ms`));
        const unwatch = faults.watch(() => {
          if (faults.isCut("controller")) stalled = true;
          else if (stalled) fail("the connection was reset");
        });
        const cross = (arrive: () => void): void => {
          const delayMs = faults.delayMs("controller");
          if (delayMs > 0) void sleep(clock, delayMs).then(() => stalled || arrive());
          else if (!stalled) arrive();
        };
        cross(() => {
          link.call(name, request, timeoutMs).then(
            (response) => cross(() => settle(() => resolve(response))),
            (error: unknown) => stalled || settle(() => reject(error)),
          );
        });
      }),
  };
}
