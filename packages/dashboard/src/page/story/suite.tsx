import type { JSX } from "preact";
import type { Suite as SuiteView } from "../../model.ts";
import { StoryPlayer } from "./story-player.tsx";

/** Several recorded drills. `opened` is the place of the one on show. */
export function Suite({ suite, opened }: { suite: SuiteView; opened: string | undefined }): JSX.Element {
  const { title, about, rows } = suite;
  const story = rows.find((_, index) => String(index) === opened)?.story;
  if (story) return <StoryPlayer key={opened} story={story} aside={<a href="#drills">← All drills</a>} />;
  return (
    <main class="page">
      <header class="title">
        <div>
          <h1>{title}</h1>
          <p>{about}</p>
        </div>
      </header>
      <div class="card">
        <table class="suite">
          <tbody>
            {rows.map(({ story: { name, about: told }, outcome, passed }, index) => (
              <tr key={index}>
                <th scope="row">
                  <a href={`#drills/${index}`}>{name}</a>
                </th>
                <td class="about">{told}</td>
                <td>
                  <span class={passed ? "badge good" : "badge bad"}>
                    {passed ? "✓" : "✕"} {outcome}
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
