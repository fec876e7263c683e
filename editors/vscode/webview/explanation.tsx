/** A cell's value as a tree: each expression, then its operands, down to the cells of the files. */
import { useState } from "preact/hooks";
import type { Reason } from "../src/protocol";
import { PlaceLink } from "./places";
import { Sentence } from "./words";

export function Explanation({ entries }: { entries: Reason[] }) {
  return (
    <section class="explanation" aria-label="Explanation">
      <Level entries={entries} />
    </section>
  );
}

/** The first entry and its equals in depth, each above the deeper ones that follow it. */
function Level({ entries }: { entries: Reason[] }) {
  const branches: { entry: Reason; below: Reason[] }[] = [];
  for (const entry of entries) {
    const last = branches.at(-1);
    if (last && entry.depth > last.entry.depth) last.below.push(entry);
    else branches.push({ entry, below: [] });
  }
  return (
    <ul>
      {branches.map((branch) => (
        <Branch {...branch} />
      ))}
    </ul>
  );
}

function Branch({ entry, below }: { entry: Reason; below: Reason[] }) {
  const [open, setOpen] = useState(true);
  const { node, name, value, text, path, line, character } = entry;
  const isExpression = character !== null && name !== null;
  return (
    <li>
      <div class="reason">
        {below.length > 0 && (
          <button
            type="button"
            class="fold"
            aria-label="Operands"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        )}
        <span class="says">
          {name !== null && (
            <code class="value">
              {name} = <b>{value}</b>{" "}
            </code>
          )}
          <span class="how">{isExpression ? <code>{text}</code> : <Sentence text={text} />}</span>
        </span>
        {path !== null && line !== null && (
          <PlaceLink
            place={{ ...entry, path, line }}
            label={character === null ? undefined : `${node}:${line}`}
          />
        )}
      </div>
      {open && below.length > 0 && <Level entries={below} />}
    </li>
  );
}
