/** The one box that takes a CXL condition or plain text. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { Page } from "../src/protocol";
import { onKeys, usePanelKeys } from "./keys";

/** A search reads the whole files, so it waits for a pause in typing, or for Enter. */
const PAUSE_MS = 400;

interface Props {
  search: string;
  /** How the server read the search. */
  searched: Page["searched"] | undefined;
  setSearch(search: string): void;
}

export function SearchBox({ search, searched, setSearch }: Props) {
  const box = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(search);
  const submit = () => setSearch(typed.trim());

  usePanelKeys({ "/": () => box.current?.select() });
  useEffect(() => setTyped((typed) => (typed.trim() === search ? typed : search)), [search]);
  useEffect(() => {
    const timer = setTimeout(submit, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <span class="search">
      <input
        ref={box}
        type="search"
        placeholder="Find rows by text, or by a condition such as qty > 5"
        aria-label="Find rows"
        aria-keyshortcuts="/"
        spellcheck={false}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={onKeys({ Enter: submit })}
      />
      {searched && <span class="searched">{searched}</span>}
    </span>
  );
}
