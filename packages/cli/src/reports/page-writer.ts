import type { PageData } from "@tidemark/dashboard";
import { renderPage } from "@tidemark/dashboard/node";
import { reportWriter, type Inputs } from "../output/out-file.ts";

const PAGE = { option: "--report", what: "The report is a web page", endings: [".html", ".htm"] };

export function pageWriter(file: string, inputs: Inputs): (data: PageData) => void {
  const write = reportWriter(file, PAGE, inputs);
  return (data) => write(renderPage(data));
}
