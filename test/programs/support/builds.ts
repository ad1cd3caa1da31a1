// How the suites build their Go and Java programs.

/** Without optimisation or debug information, compiling takes far less of a suite's time. */
const QUICKLY = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", "-buildvcs=false"];

export const GO_BUILD = ["env", "CGO_ENABLED=0", "go", "build", ...QUICKLY] as const;

/** A Maven project that only depends on `artifacts`, each of which is `group:artifact:version`. */
export function pom(artifacts: readonly string[]): string {
  const dependencies = artifacts.map((artifact) => {
    const [group, name, version] = artifact.split(":");
    return `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`;
  });
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tidemark</groupId><artifactId>test</artifactId><version>0</version>
  <dependencies>${dependencies.join("")}</dependencies>
</project>`;
}
