import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RequestFault } from "@tidemark/runtime";
import type { Catalogue } from "../../model.ts";
import type { Act } from "../backends/backend.ts";
import { pressedOnce } from "../controls/controls.tsx";
import { useWords } from "../language.ts";
import { MAP_WORDS } from "./words.ts";

function Select(props: {
  label: string;
  names: readonly string[];
  value: string;
  choose(name: string): void;
}): JSX.Element {
  return (
    <label>
      {props.label}
      <select value={props.value} onChange={(event) => props.choose(event.currentTarget.value)}>
        {props.names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

export function RequestActions(props: {
  faults: readonly RequestFault[];
  catalogue: Catalogue;
  act: Act | undefined;
}): JSX.Element {
  const { faults, catalogue, act } = props;
  const [request, setRequest] = useState("Produce");
  const [error, setError] = useState("NOT_ENOUGH_REPLICAS");
  const words = useWords(MAP_WORDS);
  const about = (name: string): string => words.about(name, catalogue.actions.find((one) => one.name === name)!.about);
  const inForce = faults.map((fault) => `${fault.request.join(" and ")}: ${fault.error ?? "held"}`);
  return (
    <details class="request-actions">
      <summary>
        {words.requests}
        {inForce.length > 0 && ` (${inForce.join("; ")})`}
      </summary>
      <div class="tools" role="group" aria-label="Actions on requests">
        <Select label={words.request} names={catalogue.requests} value={request} choose={setRequest} />
        <button title={about("hold")} disabled={!act} {...pressedOnce(() => act?.("hold", { request }))}>
          {words.action("hold")}
        </button>
        <button
          title={about("release")}
          disabled={!act || !faults.some(({ effect }) => effect === "hold")}
          onClick={() => act?.("release")}
        >
          {words.action("release")}
        </button>
        <Select label={words.error} names={catalogue.errors} value={error} choose={setError} />
        <button title={about("fail")} disabled={!act} {...pressedOnce(() => act?.("fail", { request, error }))}>
          {words.action("fail")}
        </button>
      </div>
    </details>
  );
}
