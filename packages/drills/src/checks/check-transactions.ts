import { DrillMistake, type Path } from "./drill-mistake.ts";
import { unknownWord } from "../language/schema-parts.ts";
import type { Drill, StepValues } from "../language/schema.ts";
import { producerNames, transactionalProducers } from "../language/settings.ts";
import { endArgs } from "../language/step.ts";

/** Follows the steps, to see that each producer begins, writes and ends in that order. */
export class TransactionChecker {
  private readonly names: string[];
  private readonly transactional: string[];
  private readonly open = new Set<string>();

  constructor(drill: Pick<Drill, "producer" | "producers">) {
    [this.names, this.transactional] = [producerNames(drill), transactionalProducers(drill)];
  }

  /** Whether `name` is a transactional producer. */
  has(name: unknown): boolean {
    return this.transactional.includes(String(name));
  }

  step(name: "begin" | "commit" | "abort", value: StepValues["commit"], path: Path): void {
    const { producer = this.names[0]! } = endArgs(value);
    if (!this.names.includes(producer)) throw new DrillMistake(path, unknownWord("producer", producer, this.names));
    if (!this.has(producer))
      throw new DrillMistake(path, `Producer ${producer} needs a transactional.id to ${name} a transaction.`);
    if (name !== "begin") {
      this.writes(producer, path);
      this.open.delete(producer);
    } else if (this.open.has(producer)) {
      throw new DrillMistake(
        path,
        `Producer ${producer} has a transaction open at this step. Commit or abort it first.`,
      );
    } else this.open.add(producer);
  }

  writes(producer = this.names[0]!, path: Path): void {
    if (!this.has(producer) || this.open.has(producer)) return;
    throw new DrillMistake(
      path,
      `Producer ${producer} has no transaction open at this step. Put "- begin: ${producer}" first.`,
    );
  }
}
