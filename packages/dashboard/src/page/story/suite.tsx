import type { JSX } from "preact";
import type { Suite as SuiteView } from "../../story/model.ts";
import { Cause } from "../ledger/ledger.tsx";
import { StoryPlayer } from "./story-player.tsx";

const SIGNS = { good: "✓", warning: "!", bad: "✕" };

/** A report of several drills. `opened` is the index of the drill whose story is shown. */
export function Suite({ suite, opened }: { suite: SuiteView; opened: string | undefined }): JSX.Element {
  const { title, result, about = [], findings = [], rows } = suite;
  const story = rows.find((_, index) => String(index) === opened)?.story;
  if (story) return <StoryPlayer key={opened} story={story} aside={<a href="#drills">← All drills</a>} />;
  const link = (name: string): string => `#drills/${rows.findIndex((row) => row.story.name === name)}`;
  return (
    <main class="page">
      <header class="title">
        <div>
          <h1>{title}</h1>
          {result && <p class={`result ${result.passed ? "good" : "bad"}`}>{result.text}</p>}
          {about.map((paragraph) => (
            <p key={paragraph}>{paragraph}</p>
          ))}
        </div>
      </header>
      {findings.length > 0 && (
        <ul class="card explanations findings" aria-label="Causes">
          {findings.map((finding, index) => (
            <Cause key={index} cause={finding}>
              , under{" "}
              {finding.failures.map((name, at) => [
                at > 0 && ", ",
                <a key={name} href={link(name)}>
                  {name}
                </a>,
              ])}
            </Cause>
          ))}
        </ul>
      )}
      <div class="card">
        <table class="suite">
          <tbody>
            {rows.map(({ story: { name, about: told }, outcome, tone }, index) => (
              <tr key={index}>
                <th scope="row">
                  <a href={`#drills/${index}`}>{name}</a>
                </th>
                <td class="about">{told}</td>
                <td>
                  <span class={`badge ${tone}`}>
                    {SIGNS[tone]} {outcome}
                  </span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </main>
  );
}
