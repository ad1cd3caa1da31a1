import type { Emit } from "@tidemark/metadata";
import type { Clock } from "@tidemark/runtime";

const QUIET_MS = 1000;

/** Turns the outcomes of many calls into two events: etcd has become unusable, and it is back. */
export class EtcdHealth {
  problem: string | undefined;
  private failures = 0;
  private failedAt = -Infinity;

  constructor(
    private readonly members: number,
    private readonly clock: Pick<Clock, "monotonic">,
    private readonly emit: Emit,
  ) {}

  observe(problem: string | undefined): void {
    if (problem !== undefined) {
      this.failedAt = this.clock.monotonic();
      // One failing member is not worth reporting while another answers. Report once the calls have gone round all
      // members.
      if (++this.failures !== this.members + 1) return;
      this.problem = problem;
      return this.emit({ kind: "etcd-unreachable", problem });
    }
    // A full etcd answers reads between the writes that it refuses, so one success does not prove that it is back.
    if (this.clock.monotonic() - this.failedAt < QUIET_MS) return;
    if (this.problem !== undefined) this.emit({ kind: "etcd-reached" });
    this.problem = undefined;
    this.failures = 0;
  }
}
