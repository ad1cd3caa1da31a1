import { render } from "preact";
import type { PageData } from "../page-data.ts";
import { App } from "./app.tsx";
import { loadSimulator } from "./backends/simulator.ts";

const data = JSON.parse(document.getElementById("data")!.textContent) as PageData;
const show = (): void => render(<App data={data} />, document.getElementById("app")!);
if ("catalogue" in data) void loadSimulator().then(show);
else show();
