import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RequestFault } from "@tidemark/runtime";
import type { LiveSetup } from "../../model.ts";
import type { Act } from "../server.ts";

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

export function RequestActions(props: { faults: readonly RequestFault[]; setup: LiveSetup; act: Act }): JSX.Element {
  const { faults, setup, act } = props;
  const [request, setRequest] = useState("Produce");
  const [error, setError] = useState("NOT_ENOUGH_REPLICAS");
  const about = (name: string): string => setup.actions.find((action) => action.name === name)!.about;
  const inForce = faults.map((fault) => `${fault.request.join(" and ")}: ${fault.error ?? "held"}`);
  return (
    <details class="request-actions">
      <summary>Clients' requests{inForce.length > 0 && ` (${inForce.join("; ")})`}</summary>
      <div class="tools" role="group" aria-label="Actions on requests">
        <Select label="Request" names={setup.requests} value={request} choose={setRequest} />
        <button title={about("hold")} onClick={() => act("hold", { request })}>
          hold
        </button>
        <button
          title={about("release")}
          disabled={!faults.some(({ effect }) => effect === "hold")}
          onClick={() => act("release")}
        >
          release
        </button>
        <Select label="Error" names={setup.errors} value={error} choose={setError} />
        <button title={about("fail")} onClick={() => act("fail", { request, error })}>
          fail
        </button>
      </div>
    </details>
  );
}
