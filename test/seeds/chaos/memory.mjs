// Watches the resident memory of a drill's processes from outside.
import { execFileSync } from "node:child_process";

const SAMPLE_MS = 2000;
const PARTS = 10;

/**
 * Samples the child of `parent` whose command ends in `ending`. `stop` gives its peak in each tenth of the run, in MiB.
 */
export function watchMemory(parent, ending) {
  const samples = [];
  const timer = setInterval(() => {
    const lines = execFileSync("ps", ["-A", "-ww", "-o", "ppid=,rss=,args="], { encoding: "utf8" }).split("\n");
    const line = lines.find((one) => parseInt(one, 10) === parent && one.endsWith(ending));
    if (line) samples.push(Math.round(Number(line.trim().split(/\s+/)[1]) / 1024));
  }, SAMPLE_MS);
  return {
    stop() {
      clearInterval(timer);
      const peaks = [];
      for (const [at, mib] of samples.entries()) {
        const part = Math.floor((at * Math.min(PARTS, samples.length)) / samples.length);
        peaks[part] = Math.max(peaks[part] ?? 0, mib);
      }
      return peaks;
    },
  };
}
