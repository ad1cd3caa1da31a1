import type { StepValues } from "../language/schema.ts";
import { GROUP_ID, joinArgs } from "../language/step.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { DrillGroup } from "./drill-group.ts";
import type { Workload } from "../load/workload.ts";

/** A drill's own consumer groups: "drill" reads the first topic, and "drill-NAME" each other one that is joined. */
export class DrillGroups {
  private readonly byTopic = new Map<string, DrillGroup>();
  private readonly byMember = new Map<string, DrillGroup>();

  constructor(
    private readonly watch: DrillWatch,
    private readonly workload: Workload,
  ) {}

  of(topic?: string): DrillGroup {
    const { loads, drill } = this.workload;
    const { topic: read } = loads.find((load) => load.topic.name === topic) ?? loads[0]!;
    const id = read === loads[0]!.topic ? GROUP_ID : `${GROUP_ID}-${read.name}`;
    if (!this.byTopic.has(read.name)) this.byTopic.set(read.name, new DrillGroup(this.watch, id, read, drill));
    return this.byTopic.get(read.name)!;
  }

  ofMember(member: unknown): DrillGroup | undefined {
    return this.byMember.get(String(member));
  }

  join(written: StepValues["join"]): void {
    const args = joinArgs(written);
    this.byMember.set(args.member, this.of(args.topic));
    this.of(args.topic).join(args);
  }

  /** Lets each group read to the end of its topic. Returns a sentence for each group that could not. */
  async catchUp(): Promise<string[]> {
    const problems = await Promise.all([...this.byTopic.values()].map((group) => group.catchUp()));
    return problems.flatMap((problem) => (problem ? `In the group, ${problem}` : []));
  }

  async close(): Promise<void> {
    await Promise.all([...this.byTopic.values()].map((group) => group.close()));
  }
}
