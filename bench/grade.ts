// How long the default run of `tidemark grade` takes, for a service that starts quickly and for one that does not.
import { grade, python, spring, WRITES } from "../test/programs/grades/support/grade.ts";
import { Figures } from "./figures.ts";

export async function gradeTimes(runs: number): Promise<Figures<"Spring Boot" | "Python">> {
  const figures = new Figures(["Spring Boot", "Python"] as const);
  const commands = [
    ["Spring Boot", await spring()],
    ["Python", `${await python()} examples/python/billing.py`],
  ] as const;
  for (let run = 0; run < runs; run++) {
    for (const [side, command] of commands) {
      const { guarantee, seconds, stderr } = await grade(command, ...WRITES);
      if (guarantee !== "at-least-once") throw new Error(`The ${side} example was graded ${guarantee}.\n${stderr}`);
      figures.add("The default run of grade, s", side, seconds);
    }
  }
  return figures;
}
