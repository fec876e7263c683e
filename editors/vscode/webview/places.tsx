/** Links to places in files. */
import { useState } from "preact/hooks";
import type { Place } from "../src/protocol";
import { send } from "./host";
import { count } from "./words";

const FIRST_PLACES = 4;

export function PlaceLink({ place, label }: { place: Place & { message?: string }; label?: string }) {
  const { path, line, character, cell, message } = place;
  const open = () => send({ kind: "open", place: { path, line, character, cell } });
  return (
    <button type="button" class="link place" title={message ?? `${path}:${line}`} onClick={open}>
      {label ?? `${path}:${line}`}
    </button>
  );
}

/** The first few, and the rest on a click. `unlisted` counts further ones that the server left out. */
export function Places({ places, unlisted = 0 }: { places: Place[]; unlisted?: number }) {
  const [open, setOpen] = useState(false);
  const shown = open ? places : places.slice(0, FIRST_PLACES);
  const more = `and ${count(places.length - shown.length + unlisted)} more`;
  return (
    <span class="places">
      {shown.map((place) => (
        <PlaceLink place={place} />
      ))}
      {shown.length < places.length ? (
        <button type="button" class="link" onClick={() => setOpen(true)}>
          {more}
        </button>
      ) : (
        unlisted > 0 && <span>{more}</span>
      )}
    </span>
  );
}
