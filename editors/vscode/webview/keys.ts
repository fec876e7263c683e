import { useEffect } from "preact/hooks";

/** A `keydown` handler from a table of keys. Chords are left to the editor. */
export function onKeys(actions: Record<string, () => void>): (event: KeyboardEvent) => void {
  return (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}

/** Keys that work anywhere in the panel, except while typing a search. */
export function usePanelKeys(actions: Record<string, () => void>): void {
  useEffect(() => {
    const keys = onKeys(actions);
    const listener = (event: KeyboardEvent) =>
      document.activeElement?.matches("[type=search]") || keys(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  });
}
