import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Catalogue } from "../../model.ts";
import { MAX_DRILL_BYTES, type DrillRequest } from "../../story/model.ts";
import { startSimulator } from "../backends/simulator.ts";
import { Choice, Problem } from "../controls/controls.tsx";
import { sandboxAddress } from "../sandbox/address.ts";
import { drillAddress, isSimulated } from "./drill-address.ts";
import { DrillRun } from "./drill-run.tsx";
import { isFileId, keepFile, keptFile, type DrillFile } from "./opened-files.ts";

const PLACES = ["real processes", "the simulator"] as const;

async function readDrillFile(file: File): Promise<DrillFile> {
  const { name, size } = file;
  if (size > MAX_DRILL_BYTES)
    throw new Error(`${name} is larger than ${MAX_DRILL_BYTES >> 10} KiB, the limit for a drill file.`);
  const bytes = await file.arrayBuffer();
  try {
    return { name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

function OpenFile({ open }: { open: (file: DrillFile) => void }): JSX.Element {
  const [problem, setProblem] = useState<string>();
  return (
    <label class="open-file">
      {problem && <Problem>{problem}</Problem>}
      Open a drill file
      <input
        type="file"
        accept=".yaml,.yml,.json"
        onChange={({ currentTarget: { files } }) => {
          if (files?.[0]) readDrillFile(files[0]).then(open, (error: Error) => setProblem(error.message));
        }}
      />
    </label>
  );
}

/** Opens a drill in the sandbox. Only the worker has the code that puts a contrast's settings into a drill. */
async function toSandbox(request: DrillRequest): Promise<void> {
  const done = new AbortController();
  const text = request.contrast === undefined ? request.text : await startSimulator(done.signal).textOf(request);
  done.abort();
  location.assign(await sandboxAddress("sandbox", text));
}

/**
 * Lists the drills, or runs the one in the address. `hasProcesses` is true under `up`, which can run real processes.
 */
export function DrillsPage(props: {
  drills: Catalogue["drills"];
  route: string[];
  hasProcesses: boolean;
}): JSX.Element {
  const { drills, route, hasProcesses } = props;
  const [name = "", contrast] = route;
  const simulate = isSimulated() || !hasProcesses;
  const where = hasProcesses && (
    <Choice
      label="Run on"
      options={PLACES}
      value={PLACES[Number(simulate)]!}
      onChange={(place) => location.replace(drillAddress(route, place === "the simulator"))}
    />
  );
  const builtIn = drills.find((drill) => drill.name === name);
  const chosen = isFileId(name) ? keptFile(name) : builtIn;
  if (chosen) {
    const request = { name: chosen.name, text: chosen.text, contrast: contrast ? Number(contrast) : undefined };
    const contrasts = builtIn?.contrasts ?? [];
    const aside = (
      <div class="tools">
        {contrasts.length > 0 && (
          <label>
            Settings
            <select
              value={contrast ?? ""}
              onChange={(event) => location.assign(drillAddress([name, event.currentTarget.value]))}
            >
              <option value="">as written</option>
              {contrasts.map((settings, index) => (
                <option key={settings} value={index}>
                  {settings}
                </option>
              ))}
            </select>
          </label>
        )}
        {where}
        <button onClick={() => void toSandbox(request)}>Open in the sandbox</button>
      </div>
    );
    return <DrillRun key={JSON.stringify([request, simulate])} request={request} simulate={simulate} aside={aside} />;
  }
  const open = (file: DrillFile): void => location.assign(drillAddress([keepFile(file)]));
  return (
    <main class="page">
      {name && (
        <Problem>
          {isFileId(name)
            ? "This tab does not have that drill file. Open it again."
            : `There is no built-in drill ${JSON.stringify(name.slice(0, 60))}.`}
        </Problem>
      )}
      <header class="title">
        <div>
          <h1>Drills</h1>
          <p>
            Each drill shows one failure, step by step, on a cluster of its own. A good first one is{" "}
            <a href={drillAddress(["lonely-leader"])}>lonely-leader</a>.
          </p>
        </div>
        <div class="tools">
          <OpenFile open={open} />
          {where}
        </div>
      </header>
      <ul class="drills">
        {drills.map((drill) => (
          <li key={drill.name}>
            <a class="card" href={drillAddress([drill.name])}>
              <h2>{drill.name}</h2>
              <p>{drill.about}</p>
            </a>
          </li>
        ))}
      </ul>
    </main>
  );
}
