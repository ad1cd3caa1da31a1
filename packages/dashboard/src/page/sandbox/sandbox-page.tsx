import type { Remote } from "comlink";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Catalogue } from "../../model.ts";
import { CHALLENGE_STEPS, type SandboxEnding, type SandboxSource } from "../../sandbox/model.ts";
import type { Simulator } from "../../worker/main.ts";
import { SandboxBackend } from "../backends/sandbox-backend.ts";
import { startSimulator } from "../backends/simulator.ts";
import { useBackend } from "../backends/use-backend.ts";
import { parameter } from "../browser/route.ts";
import { useWindowEvent } from "../browser/use-window-event.ts";
import { Failure } from "../controls/controls.tsx";
import { useWords } from "../language.ts";
import { AddressError, sandboxAddress, unpackDrill } from "./address.ts";
import { SandboxBoard } from "./sandbox-board.tsx";
import type { SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

/** Browsers limit how often a page may change its address. */
const ADDRESS_DELAY_MS = 250;

const NEW_CLUSTER = JSON.stringify({
  name: "sandbox",
  topic: { name: "orders", replicas: [1, 2, 3], config: { "min.insync.replicas": 2 } },
  producer: { acks: "all" },
  steps: [{ at: 0 }],
});

interface SandboxProps {
  readonly catalogue: Catalogue;
  /** The sandbox's address without a drill, such as "sandbox/acks". */
  readonly path: string;
  /** Gives the text of the drill to begin with, if the address has none. */
  readonly firstDrill?: (simulator: Remote<Simulator>) => Promise<string>;
  readonly challenge?: SandboxSource["challenge"];
  /** Draws the lesson's or the challenge's task, above the cluster. */
  readonly task?: (ending: SandboxEnding | undefined) => ComponentChildren;
}

async function open({ firstDrill, challenge }: SandboxProps, signal: AbortSignal): Promise<SandboxBackend> {
  const [simulator, packed, isCounted] = [startSimulator(signal), parameter("drill"), parameter("counted") !== null];
  const text = packed === null ? ((await firstDrill?.(simulator)) ?? NEW_CLUSTER) : await unpackDrill(packed);
  const backend = await SandboxBackend.open(simulator, { name: "The link's drill", text, challenge });
  if (isCounted) await backend.do("count");
  return backend;
}

/**
 * Keeps the drill in the address. While time runs, only a new step changes it. A pause also stores the exact moment.
 */
function useAddress(path: string, state: SandboxView["state"] | undefined, partition: string | undefined): void {
  const { story, playback, ending } = state ?? {};
  const [hasPassedFirst, pass] = useState(false);
  const text = story && JSON.stringify(playback!.isPlaying ? { ...story, steps: story.steps.slice(0, -1) } : story);
  useEffect(() => {
    if (!story) return undefined;
    if (!hasPassedFirst) return pass(true);
    let isWanted = true;
    const timer = setTimeout(async () => {
      const address = await sandboxAddress(path, JSON.stringify(story), ending !== undefined, partition);
      if (isWanted) history.replaceState(null, "", address);
    }, ADDRESS_DELAY_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [text, ending !== undefined, partition]);
}

async function save(backend: SandboxBackend): Promise<void> {
  const link = document.createElement("a");
  link.href = `data:application/yaml;charset=utf-8,${encodeURIComponent(await backend.player.file())}`;
  link.download = "sandbox.yaml";
  link.click();
}

function OpenSandbox({
  backend,
  restart,
  ...props
}: SandboxProps & { backend: SandboxBackend; restart: () => void }): JSX.Element | null {
  const { catalogue, challenge, task } = props;
  const words = useWords(SANDBOX_WORDS);
  const [partition, choose] = useState(parameter("partition") ?? undefined);
  const [isBusy, busy] = useState(false);
  const view = useBackend(backend, partition) as SandboxView;
  backend.listener = { busy, fail: view.setProblem };
  useAddress(props.path, view.state, partition);
  if (!view.state) return null;
  const actions = catalogue.actions.filter(({ name }) => !challenge || CHALLENGE_STEPS.includes(name));
  return (
    <SandboxBoard
      view={view}
      catalogue={{ ...catalogue, actions }}
      isChallenge={!!challenge}
      isBusy={isBusy}
      choose={choose}
    >
      <header class="title">
        <div>{task ? task(view.state.ending) : <p>{words.welcome}</p>}</div>
        <div class="tools">
          <button onClick={() => void save(backend)}>{words.save}</button>
          <button onClick={restart}>{words.restart}</button>
        </div>
      </header>
    </SandboxBoard>
  );
}

/** The live view on a simulated cluster. Another address, or a new start, gives it a new worker. */
export function SandboxPage(props: SandboxProps): JSX.Element {
  const words = useWords(SANDBOX_WORDS);
  const [backend, setBackend] = useState<SandboxBackend | Error>();
  const [visit, setVisit] = useState(0);
  const reopen = (): void => {
    setBackend(undefined);
    setVisit((before) => before + 1);
  };
  useEffect(() => {
    const leaving = new AbortController();
    const take = (opened: SandboxBackend | Error): void => {
      if (!leaving.signal.aborted) setBackend(opened);
    };
    open(props, leaving.signal).then(take, take);
    return () => leaving.abort();
  }, [visit]);
  useWindowEvent("hashchange", reopen);
  // The story stays in the browser's history, so Back undoes a new start.
  const restart = (): void => (parameter("drill") === null ? reopen() : location.assign(`#${props.path}`));
  if (backend instanceof SandboxBackend)
    return <OpenSandbox key={backend} backend={backend} restart={restart} {...props} />;
  return (
    <main class="empty">
      <h2>{words.sandbox}</h2>
      {backend === undefined ? (
        <p role="status">{words.starting}</p>
      ) : (
        <Failure>{backend instanceof AddressError ? words.address[backend.problem] : backend.message}</Failure>
      )}
      {parameter("drill") !== null && <a href={`#${props.path}`}>{words.afresh}</a>}
    </main>
  );
}
